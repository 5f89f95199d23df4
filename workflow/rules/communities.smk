# Search the vocabulary, or a shard of it, at the first k: the hierarchy's only use of a GPU.
rule find_neighbours:
    input:
        vectors=rules.read_embeddings.output.vectors,
        tokens=rules.read_embeddings.output.tokens,
    output:
        neighbours="results/models/{model}/work/neighbours{shard}.npz",
    log:
        "results/logs/find_neighbours/{model}{shard}.log",
    benchmark:
        "results/benchmarks/find_neighbours/{model}{shard}.tsv"
    conda:
        search_environment("find_neighbours")
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("find_neighbours", first_k),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# The same through a FAISS index, where the config asks for it.
rule approximate_neighbours:
    input:
        vectors=rules.read_embeddings.output.vectors,
        tokens=rules.read_embeddings.output.tokens,
    output:
        neighbours="results/models/{model}/work/approximate_neighbours.npz",
    log:
        "results/logs/approximate_neighbours/{model}.log",
    benchmark:
        "results/benchmarks/approximate_neighbours/{model}.tsv"
    conda:
        "../../envs/search-cpu.yaml"
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("approximate_neighbours", approximation_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Turn the neighbours into a fuzzy graph.
rule weigh_graph:
    input:
        neighbours=neighbour_files,
    output:
        graph="results/models/{model}/work/graph.npz",
    log:
        "results/logs/weigh_graph/{model}.log",
    benchmark:
        "results/benchmarks/weigh_graph/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 4
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("weigh_graph"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Find the communities of the whole graph.
rule split_first_level:
    input:
        graph=rules.weigh_graph.output.graph,
    output:
        labels="results/models/{model}/work/first_level.npy",
    log:
        "results/logs/split_first_level/{model}.log",
    benchmark:
        "results/benchmarks/split_first_level/{model}.tsv"
    conda:
        algorithm_environment
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("split_first_level", first_level_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Search, weigh and split inside each community, down to the last k.
rule build_hierarchy:
    input:
        vectors=rules.read_embeddings.output.vectors,
        tokens=rules.read_embeddings.output.tokens,
        start=hierarchy_start,
        approximate=approximation_input,
    output:
        communities="results/models/{model}/communities.parquet",
        tree="results/models/{model}/hierarchy.parquet",
    log:
        "results/logs/build_hierarchy/{model}.log",
    benchmark:
        "results/benchmarks/build_hierarchy/{model}.tsv"
    conda:
        algorithm_environment
    threads: MANY_THREADS
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("build_hierarchy", hierarchy_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the tree, with the tokens as its leaves.
rule export_tree:
    input:
        communities=rules.build_hierarchy.output.communities,
        tree=rules.build_hierarchy.output.tree,
        tokens=rules.read_embeddings.output.tokens,
    output:
        graphml="results/models/{model}/tree.graphml",
    log:
        "results/logs/export_tree/{model}.log",
    benchmark:
        "results/benchmarks/export_tree/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("export_tree"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the first k's weighted graph.
rule export_graph:
    input:
        communities=rules.build_hierarchy.output.communities,
        tree=rules.build_hierarchy.output.tree,
        tokens=rules.read_embeddings.output.tokens,
        graph=rules.weigh_graph.output.graph,
    output:
        graphml="results/models/{model}/graph.graphml",
    log:
        "results/logs/export_graph/{model}.log",
    benchmark:
        "results/benchmarks/export_graph/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("export_graph"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
