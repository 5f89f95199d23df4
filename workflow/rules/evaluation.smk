# The evidence for each community, its name, and the communities that models share.
# Outside data lies outside results/, so that publishing results does not pass it on.


use rule conceptatlas_job as read_reference with:
    input:
        stamped(
            "read_reference",
            lambda job: {"wordnet": wordnet_of(job) and str(PLAN.wordnet)},
            lambda job: wordnet_files(PLAN.wordnet) if wordnet_of(job) else [],
        ),
    output:
        table="resources/references/{name}.parquet",
    log:
        "results/logs/read_reference/{name}.log",
    benchmark:
        "results/benchmarks/read_reference/{name}.tsv"
    priority: 1
    conda:
        "../../envs/references.yaml"


use rule conceptatlas_job as read_categories with:
    input:
        stamped(
            "read_categories",
            lambda job: PLAN.categories[job.wildcards["name"]].plain(),
            lambda job: [PLAN.categories[job.wildcards["name"]].file],
        ),
    output:
        table="resources/references/categories/{name}.parquet",
    log:
        "results/logs/read_categories/{name}.log",
    benchmark:
        "results/benchmarks/read_categories/{name}.tsv"
    conda:
        "../../envs/references.yaml"


use rule conceptatlas_job as measure_stability with:
    input:
        stamped("measure_stability", lambda job: job.model.stability.plain()),
        model=CLUSTERED,
        graph="results/models/{model}/work/graph.npz",
    output:
        **STABILITY,
        reseeded=RESEEDED,
    log:
        "results/logs/measure_stability/{model}.log",
    benchmark:
        "results/benchmarks/measure_stability/{model}.tsv"
    priority: 1
    conda:
        algorithm_environment
    threads: job_threads


# Precision against outside data, and the quick steps around it: order, flags, names and findings.
use rule conceptatlas_job as evaluate_model with:
    input:
        stamped(
            "evaluate_model",
            evaluation_settings,
            hints=switched_off(suggest_names=lambda job: not CONFIG.naming.model),
        ),
        **STABILITY,
        model=CLUSTERED,
        references=reference_tables,
        categories=CATEGORIES,
    output:
        **EVIDENCE,
        findings=expand("results/models/{{model}}/findings/{name}.csv", name=report_files.FINDINGS),
        unmatched="results/models/{model}/findings/unmatched_words.csv",
    log:
        "results/logs/evaluate_model/{model}.log",
    benchmark:
        "results/benchmarks/evaluate_model/{model}.tsv"
    priority: 1


use rule conceptatlas_job as rank_models with:
    input:
        stamped(
            "rank_models",
            lambda job: {"models": sorted(PLAN.names), "categories": sorted(PLAN.categories)},
        ),
        vectors=expand(VECTORS, model=sorted(PLAN.names)),
        tokens=expand(TOKENS, model=sorted(PLAN.names)),
        categories=CATEGORIES,
    output:
        ranking="results/ranking/ranking.parquet",
        csv="results/ranking/ranking.csv",
    log:
        "results/logs/rank_models.log",
    benchmark:
        "results/benchmarks/rank_models.tsv"


use rule conceptatlas_job as download_namer with:
    input:
        stamped(
            "download_namer",
            lambda job: {"source": CONFIG.naming.model, "revision": CONFIG.naming.revision},
        ),
    output:
        location="resources/hub/namer.txt",
    log:
        "results/logs/download_namer.log",
    benchmark:
        "results/benchmarks/download_namer.tsv"
    localrule: True
    conda:
        "../../envs/models.yaml"


# With an address this needs the network, so it is local.
use rule conceptatlas_model_job as suggest_names with:
    input:
        stamped("suggest_names", lambda job: CONFIG.naming.plain(), namer_files),
        download=rules.download_namer.output if PLAN.namer_kind == "hub" else [],
        names=NAMES,
        tree=HIERARCHY[1],
        tokens=TOKENS,
    output:
        suggestions="results/models/{model}/suggested_names.parquet",
    log:
        "results/logs/suggest_names/{model}.log",
    benchmark:
        "results/benchmarks/suggest_names/{model}.tsv"
    localrule: bool(CONFIG.naming.url)


use rule conceptatlas_job as match_pair with:
    input:
        stamped("match_pair", lambda job: CONFIG.evaluation.only("shuffles", "seed")),
        tokens=expand(TOKENS, model=["{first}", "{second}"]),
        first_hierarchy=expand(HIERARCHY, model="{first}"),
        second_hierarchy=expand(HIERARCHY, model="{second}"),
        reseeded=expand(RESEEDED, model=["{first}", "{second}"]),
    output:
        rates="results/matching/pairs/{first}/{second}/rates.parquet",
        matches="results/matching/pairs/{first}/{second}/matches.parquet",
    log:
        "results/logs/match_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/match_pair/{first}/{second}.tsv"


use rule conceptatlas_job as collect_matches with:
    input:
        stamped(
            "collect_matches",
            lambda job: {"models": sorted(PLAN.names), "has_ranking": bool(RANKING)},
            hints=switched_off(rank_models=lambda job: not RANKING),
        ),
        pairs=of_each_pair("results/matching/pairs/{first}/{second}/rates.parquet"),
    output:
        rates="results/matching/matching.parquet",
    log:
        "results/logs/collect_matches.log",
    benchmark:
        "results/benchmarks/collect_matches.tsv"


rule evaluation:
    input:
        expand([*STABILITY.values(), *rules.evaluate_model.output], model=PLAN.names),
        rules.rank_models.output if RANKING else [],
        expand(rules.suggest_names.output, model=PLAN.names if CONFIG.naming.model else []),
        rules.collect_matches.output,
    localrule: True
