# Attach people's labels to the concepts with those very members. No rule writes annotations/.
rule gather_labels:
    input:
        answers=tracked(answer_files(Path())),
        concepts=unedited(rules.cluster_layers.output.concepts),
    output:
        labels="results/layers/{study}/labels.parquet",
    log:
        "results/logs/gather_labels/{study}.log",
    benchmark:
        "results/benchmarks/gather_labels/{study}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("gather_labels"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Label the words of a new text, and measure how well that works.
rule extend_labels:
    input:
        unpack(weights_inputs),
        texts=new_text_inputs,
        occurrences=rules.read_corpus.output.occurrences,
        vectors=unedited(rules.extract_layers.output.vectors),
        members=unedited(rules.cluster_layers.output.members),
        labels=rules.gather_labels.output.labels,
    output:
        quality="results/layers/{study}/extension.parquet",
        words="results/layers/{study}/dataset/words.parquet",
        hierarchy="results/layers/{study}/dataset/hierarchy.parquet",
        sentences="results/layers/{study}/dataset/sentences.jsonl",
    log:
        "results/logs/extend_labels/{study}.log",
    benchmark:
        "results/benchmarks/extend_labels/{study}.tsv"
    conda:
        model_environment("extend_labels")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("extend_labels", extension_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Rank the neurons of each chosen concept, and find the fewest that it needs.
rule probe_neurons:
    input:
        occurrences=rules.read_corpus.output.occurrences,
        vectors=unedited(rules.extract_layers.output.vectors),
        members=unedited(rules.cluster_layers.output.members),
        labels=probe_labels,
    output:
        counts="results/layers/{study}/neurons.parquet",
        ranking="results/layers/{study}/neuron_ranking.parquet",
    log:
        "results/logs/probe_neurons/{study}.log",
    benchmark:
        "results/benchmarks/probe_neurons/{study}.tsv"
    conda:
        "../../envs/statistics.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("probe_neurons", probe_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
