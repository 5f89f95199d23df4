# Fetch the model that suggests names.
use rule download_weights as download_namer with:
    output:
        location="resources/hub/namer.txt",
    log:
        "results/logs/download_namer.log",
    benchmark:
        "results/benchmarks/download_namer.tsv"
    params:
        task=task("download_weights", namer_download_settings),
        launch=launch,


# Ask an instruction model for names. With an address, this needs the network, so it is local.
rule suggest_names:
    input:
        unpack(namer_inputs),
        names=rules.name_communities.output.names,
        tree=rules.build_hierarchy.output.tree,
        tokens=rules.read_embeddings.output.tokens,
    output:
        suggestions="results/models/{model}/suggested_names.parquet",
    log:
        "results/logs/suggest_names/{model}.log",
    benchmark:
        "results/benchmarks/suggest_names/{model}.tsv"
    localrule: bool(NAMING.url)
    conda:
        model_environment("suggest_names")
    threads: 1 if NAMING.url else MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("suggest_names", naming_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
