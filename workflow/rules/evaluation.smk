SUBJECT = [
    rules.read_embeddings.output.vectors,
    rules.read_embeddings.output.tokens,
    rules.build_hierarchy.output.communities,
    rules.build_hierarchy.output.tree,
]
FINDINGS = "names places names_or_places social numbers categories levels selection".split()


# Score every community against the outside data, beside chance.
rule score_references:
    input:
        model=SUBJECT,
        references=reference_tables(),
        categories=expand(rules.read_categories.output.table, name=sorted(PLAN.categories)),
    output:
        precision="results/models/{model}/precision.parquet",
        geography="results/models/{model}/geography.parquet",
        unmatched="results/models/{model}/findings/unmatched_words.csv",
    log:
        "results/logs/score_references/{model}.log",
    benchmark:
        "results/benchmarks/score_references/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_references", evaluation_settings("alpha", "shuffles", "seed")),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Score the order of numbers, and whether case variants stay together.
rule score_forms:
    input:
        model=SUBJECT,
    output:
        number_order="results/models/{model}/number_order.parquet",
        case_variants="results/models/{model}/case_variants.parquet",
    log:
        "results/logs/score_forms/{model}.log",
    benchmark:
        "results/benchmarks/score_forms/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("score_forms", evaluation_settings("number_ranges", "shuffles", "seed")),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Flag the communities that spelling, length or a lack of training explains.
rule flag_communities:
    input:
        model=SUBJECT,
        neighbours=neighbour_files,
    output:
        flags="results/models/{model}/flags.parquet",
    log:
        "results/logs/flag_communities/{model}.log",
    benchmark:
        "results/benchmarks/flag_communities/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("flag_communities", evaluation_settings("alpha")),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Build the hierarchy again with other seeds, and see what survives.
rule measure_stability:
    input:
        model=SUBJECT,
        graph=rules.weigh_graph.output.graph,
    output:
        stability="results/models/{model}/stability.parquet",
        agreement="results/models/{model}/seed_agreement.parquet",
    log:
        "results/logs/measure_stability/{model}.log",
    benchmark:
        "results/benchmarks/measure_stability/{model}.tsv"
    conda:
        algorithm_environment
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("measure_stability", stability_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Name each community by its best label and its most central tokens.
rule name_communities:
    input:
        model=SUBJECT,
        precision=rules.score_references.output.precision,
    output:
        names="results/models/{model}/community_names.parquet",
    log:
        "results/logs/name_communities/{model}.log",
    benchmark:
        "results/benchmarks/name_communities/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("name_communities"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the paper's tables, for a spreadsheet.
rule list_findings:
    input:
        tree=rules.build_hierarchy.output.tree,
        precision=rules.score_references.output.precision,
        names=rules.name_communities.output.names,
        stability=rules.measure_stability.output.stability,
        agreement=rules.measure_stability.output.agreement,
        flags=rules.flag_communities.output.flags,
    output:
        tables=expand("results/models/{{model}}/findings/{name}.csv", name=FINDINGS),
    log:
        "results/logs/list_findings/{model}.log",
    benchmark:
        "results/benchmarks/list_findings/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("list_findings"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Find the communities that two models have in common.
rule match_pair:
    input:
        tokens=["results/models/{first}/tokens.parquet", "results/models/{second}/tokens.parquet"],
        first_hierarchy=hierarchy_files("first"),
        second_hierarchy=hierarchy_files("second"),
    output:
        rates="results/matching/pairs/{first}/{second}/rates.parquet",
        matches="results/matching/pairs/{first}/{second}/matches.parquet",
    log:
        "results/logs/match_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/match_pair/{first}/{second}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("match_pair", evaluation_settings("shuffles", "seed")),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Join the pairs' rates.
rule collect_matches:
    input:
        pairs=[f"results/matching/pairs/{a}/{b}/rates.parquet" for a, b in PLAN.pairs],
    output:
        rates="results/matching/matching.parquet",
    log:
        "results/logs/collect_matches.log",
    benchmark:
        "results/benchmarks/collect_matches.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("collect_matches"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
