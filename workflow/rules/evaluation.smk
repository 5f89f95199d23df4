# The evidence for each community, its name, and the communities that models share.
# Outside data lies outside results/, so that publishing results does not pass it on.

from conceptatlas.datasets.locations import wordnet_files


use rule read_data as reduce_names with:
    output:
        table="resources/references/names-{source}.parquet",


use rule read_data as reduce_places with:
    output:
        table="resources/references/places.parquet",


use rule read_data as reduce_wordnet with:
    input:
        files=lambda wildcards: wordnet_files(PLAN.wordnet),
    output:
        table="resources/references/wordnet.parquet",
    params:
        settings=as_json(lambda job: {"path": str(PLAN.wordnet)}),


use rule read_data as read_categories with:
    input:
        file=lambda wildcards: PLAN.categories[wildcards.name].file,
    output:
        table="resources/references/categories/{name}.parquet",
    params:
        settings=as_json(lambda job: PLAN.categories[job.wildcards["name"]].plain()),


use rule job as score_references with:
    input:
        model=CLUSTERED,
        references=reference_tables,
        categories=expand(rules.read_categories.output.table, name=sorted(PLAN.categories)),
    output:
        precision=PRECISION,
        carriers=CARRIERS,
        terms="results/models/{model}/terms.parquet",
        geography="results/models/{model}/geography.parquet",
        unmatched="results/models/{model}/findings/unmatched_words.csv",
    params:
        settings=as_json(lambda job: CONFIG.evaluation.only("alpha", "shuffles", "seed")),


use rule job as score_forms with:
    input:
        model=CLUSTERED,
    output:
        number_order="results/models/{model}/number_order.parquet",
        case_variants="results/models/{model}/case_variants.parquet",
    params:
        settings=as_json(lambda job: CONFIG.evaluation.only("number_ranges", "shuffles", "seed")),


use rule job as flag_communities with:
    input:
        model=CLUSTERED,
    output:
        flags="results/models/{model}/flags.parquet",
    params:
        settings=as_json(lambda job: CONFIG.evaluation.only("alpha")),


use rule parallel_job as measure_stability with:
    input:
        model=CLUSTERED,
        graph="results/models/{model}/work/graph.npz",
    output:
        stability="results/models/{model}/stability.parquet",
        agreement=AGREEMENT,
        confidence=CONFIDENCE,
        reseeded=RESEEDED,
    conda:
        algorithm_environment
    params:
        settings=as_json(lambda job: job.model.stability.plain()),


use rule job as name_communities with:
    input:
        model=CLUSTERED,
        precision=PRECISION,
        carriers=CARRIERS,
    output:
        names=NAMES,


use rule job as score_cores with:
    input:
        model=CLUSTERED,
        precision=PRECISION,
        carriers=CARRIERS,
        confidence=CONFIDENCE,
    output:
        table=CORE_PRECISION,


use rule job as rank_models with:
    input:
        vectors=expand(VECTORS, model=sorted(PLAN.names)),
        tokens=expand(TOKENS, model=sorted(PLAN.names)),
        categories=rules.score_references.input.categories,
    output:
        ranking="results/ranking/ranking.parquet",
        csv="results/ranking/ranking.csv",


use rule download_to_run as download_namer with:
    output:
        location="resources/hub/namer.txt",
    params:
        settings=as_json(
            lambda job: {
                "source": CONFIG.naming.model,
                "revision": CONFIG.naming.revision,
                "store": HUB_STORE,
            }
        ),


# With an address this needs the network, so it is local.
use rule run_model as suggest_names with:
    input:
        unpack(namer_inputs),
        names=NAMES,
        tree=HIERARCHY[1],
        tokens=TOKENS,
    output:
        suggestions="results/models/{model}/suggested_names.parquet",
    localrule: bool(CONFIG.naming.url)
    threads: 1 if CONFIG.naming.url else MANY_THREADS
    params:
        settings=as_json(lambda job: CONFIG.naming.plain()),


use rule job as list_findings with:
    input:
        findings=EVIDENCE,
        agreement=AGREEMENT,
    output:
        tables=expand("results/models/{{model}}/findings/{name}.csv", name=report_files.FINDINGS),


use rule job as match_pair with:
    input:
        tokens=expand(TOKENS, model=["{first}", "{second}"]),
        first_hierarchy=expand(HIERARCHY, model="{first}"),
        second_hierarchy=expand(HIERARCHY, model="{second}"),
        reseeded=expand(RESEEDED, model=["{first}", "{second}"]),
    output:
        rates="results/matching/pairs/{first}/{second}/rates.parquet",
        matches="results/matching/pairs/{first}/{second}/matches.parquet",
    params:
        settings=as_json(lambda job: CONFIG.evaluation.only("shuffles", "seed")),


use rule job as collect_matches with:
    input:
        pairs=of_each_pair(rules.match_pair.output.rates),
    output:
        rates="results/matching/matching.parquet",


rule evaluation:
    input:
        expand(rules.list_findings.output + rules.score_forms.output, model=PLAN.names),
        expand([CORE_PRECISION, rules.score_references.output.terms], model=PLAN.names),
        RANKING,
        expand(rules.suggest_names.output, model=PLAN.names if CONFIG.naming.model else []),
        rules.collect_matches.output,
    localrule: True
