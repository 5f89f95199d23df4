# Outside data, reduced once to small tables that all models share. They lie outside results/,
# so that publishing results does not pass the data on.


# Keep each country's most common names.
rule reduce_names:
    output:
        table="resources/references/names-{source}.parquet",
    log:
        "results/logs/reduce_names/{source}.log",
    benchmark:
        "results/benchmarks/reduce_names/{source}.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("reduce_names"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# List the countries, states and cities.
rule reduce_places:
    output:
        table="resources/references/places.parquet",
    log:
        "results/logs/reduce_places.log",
    benchmark:
        "results/benchmarks/reduce_places.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("reduce_places"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Label WordNet's words.
rule reduce_wordnet:
    input:
        files=wordnet_inputs,
    output:
        table="resources/references/wordnet.parquet",
    log:
        "results/logs/reduce_wordnet.log",
    benchmark:
        "results/benchmarks/reduce_wordnet.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("reduce_wordnet", wordnet_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Read one of the user's tables of words and labels.
rule read_categories:
    input:
        file=category_input,
    output:
        table="resources/references/categories/{name}.parquet",
    log:
        "results/logs/read_categories/{name}.log",
    benchmark:
        "results/benchmarks/read_categories/{name}.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_categories", category_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
