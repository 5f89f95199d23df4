# Fetch the table and the tokenizer. Local, since compute nodes are often offline.
rule download_model:
    output:
        download="resources/hub/models/{model}.json",
    log:
        "results/logs/download_model/{model}.log",
    benchmark:
        "results/benchmarks/download_model/{model}.tsv"
    localrule: True
    conda:
        "../../envs/download.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        task=task("download_model", download_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the matrix and the token table.
rule read_embeddings:
    input:
        unpack(embedding_inputs),
    output:
        vectors="results/models/{model}/vectors.npy",
        tokens="results/models/{model}/tokens.parquet",
        counts="results/models/{model}/work/size.json",
    log:
        "results/logs/read_embeddings/{model}.log",
    benchmark:
        "results/benchmarks/read_embeddings/{model}.tsv"
    conda:
        "../../envs/embeddings.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_embeddings", embedding_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Fetch all that a model needs to run, at the same commit as its table.
rule download_weights:
    output:
        location="resources/hub/whole/{model}.txt",
    log:
        "results/logs/download_weights/{model}.log",
    benchmark:
        "results/benchmarks/download_weights/{model}.tsv"
    localrule: True
    conda:
        "../../envs/download.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        task=task("download_weights", download_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
