wildcard_constraints:
    study="[^/]+",
    variant="[^/]+",


# Read a study's corpus, and choose its occurrences. The sentences stay outside results/.
rule read_corpus:
    input:
        files=corpus_inputs,
    output:
        corpus="resources/datasets/corpora/{study}.parquet",
        occurrences="results/layers/{study}/occurrences.parquet",
        counts="results/layers/{study}/work/size.json",
    log:
        "results/logs/read_corpus/{study}.log",
    benchmark:
        "results/benchmarks/read_corpus/{study}.tsv"
    conda:
        "../../envs/references.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("read_corpus", corpus_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write each occurrence's vector in each layer, of the unedited model or of one edit.
rule extract_layers:
    input:
        unpack(weights_inputs),
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        patches=variant_patches,
    output:
        vectors=directory("results/layers/{study}/vectors/{variant}"),
    log:
        "results/logs/extract_layers/{study}/{variant}.log",
    benchmark:
        "results/benchmarks/extract_layers/{study}/{variant}.tsv"
    conda:
        model_environment("extract_layers")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("extract_layers", extraction_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Cluster every layer.
rule cluster_layers:
    input:
        corpus=rules.read_corpus.output.corpus,
        occurrences=rules.read_corpus.output.occurrences,
        vectors=rules.extract_layers.output.vectors,
    output:
        concepts="results/layers/{study}/concepts/{variant}/concepts.parquet",
        members="results/layers/{study}/concepts/{variant}/members.parquet",
        tree="results/layers/{study}/concepts/{variant}/tree.parquet",
    log:
        "results/logs/cluster_layers/{study}/{variant}.log",
    benchmark:
        "results/benchmarks/cluster_layers/{study}/{variant}.tsv"
    conda:
        clustering_environment
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("cluster_layers", study_settings(ClusterSettings)),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Count the concepts that align with each kind of tag, and explain the others if possible.
rule align_concepts:
    input:
        occurrences=rules.read_corpus.output.occurrences,
        concepts=unedited(rules.cluster_layers.output.concepts),
        members=unedited(rules.cluster_layers.output.members),
        wordnet=[rules.reduce_wordnet.output.table] if PLAN.wordnet else [],
        liwc=liwc_input,
    output:
        alignment="results/layers/{study}/alignment.parquet",
        matches="results/layers/{study}/matches.parquet",
        explanations="results/layers/{study}/explanations.parquet",
    log:
        "results/logs/align_concepts/{study}.log",
    benchmark:
        "results/benchmarks/align_concepts/{study}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("align_concepts", study_settings(PuritySettings)),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Follow the communities of the input embeddings through the layers, before and after each edit.
rule follow_communities:
    input:
        model=subject_inputs,
        vectors=each_variant(rules.extract_layers.output.vectors),
        members=each_variant(rules.cluster_layers.output.members),
        patches=study_patches,
    output:
        communities="results/layers/{study}/communities.parquet",
    log:
        "results/logs/follow_communities/{study}.log",
    benchmark:
        "results/benchmarks/follow_communities/{study}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("follow_communities", following_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
