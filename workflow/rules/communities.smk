# From a source to its hierarchy of communities.


# Only the table and the tokenizer. Downloads are local rules, since compute nodes are often offline.
use rule conceptatlas_job as download_model with:
    input:
        stamped("download_model", download_settings),
    output:
        download="resources/hub/models/{model}.json",
    log:
        "results/logs/download_model/{model}.log",
    benchmark:
        "results/benchmarks/download_model/{model}.tsv"
    priority: 3
    localrule: True
    conda:
        "../../envs/download.yaml"


use rule conceptatlas_job as read_embeddings with:
    input:
        stamped("read_embeddings", reading_settings, lambda job: local_files(job.model.source)),
        download=per_job(table_download),
        restrict_to=per_job(lambda job: expand(TOKENS, model=job.model.restrict_to or [])),
    output:
        vectors=VECTORS,
        tokens=TOKENS,
        counts="results/models/{model}/work/size.json",
    log:
        "results/logs/read_embeddings/{model}.log",
    benchmark:
        "results/benchmarks/read_embeddings/{model}.tsv"
    priority: 3
    conda:
        "../../envs/embeddings.yaml"


# The whole vocabulary, or a shard of it, at the first k: the hierarchy's only use of a GPU.
use rule conceptatlas_job as find_neighbours with:
    input:
        stamped("find_neighbours", lambda job: search_settings(job.model), hints=search_backend),
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        neighbours="results/models/{model}/work/neighbours{shard}.npz",
    log:
        "results/logs/find_neighbours/{model}{shard}.log",
    benchmark:
        "results/benchmarks/find_neighbours/{model}{shard}.tsv"
    priority: 3
    conda:
        search_environment
    threads: job_threads


use rule conceptatlas_job as approximate_neighbours with:
    input:
        stamped("approximate_neighbours", lambda job: search_settings(job.model)),
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        neighbours="results/models/{model}/work/approximate_neighbours.npz",
    log:
        "results/logs/approximate_neighbours/{model}.log",
    benchmark:
        "results/benchmarks/approximate_neighbours/{model}.tsv"
    priority: 3
    conda:
        "../../envs/search-cpu.yaml"
    threads: job_threads


use rule conceptatlas_job as weigh_graph with:
    input:
        stamped("weigh_graph", lambda job: search_settings(job.model)),
        neighbours=per_job(lambda job: neighbour_files(job.model)),
    output:
        graph="results/models/{model}/work/graph.npz",
    log:
        "results/logs/weigh_graph/{model}.log",
    benchmark:
        "results/benchmarks/weigh_graph/{model}.tsv"
    priority: 3
    threads: job_threads


use rule conceptatlas_job as build_hierarchy with:
    input:
        stamped("build_hierarchy", lambda job: job.model.hierarchy.plain()),
        vectors=VECTORS,
        tokens=TOKENS,
        graph=rules.weigh_graph.output.graph,
        approximate=branch(
            per_job(lambda job: job.model.search.approximate),
            rules.approximate_neighbours.output.neighbours,
        ),
    output:
        hierarchy=HIERARCHY,
    log:
        "results/logs/build_hierarchy/{model}.log",
    benchmark:
        "results/benchmarks/build_hierarchy/{model}.tsv"
    priority: 3
    conda:
        algorithm_environment
    threads: job_threads


use rule conceptatlas_job as export_tree with:
    input:
        stamped("export_tree"),
        hierarchy=HIERARCHY,
        tokens=TOKENS,
    output:
        graphml="results/models/{model}/tree.graphml",
    log:
        "results/logs/export_tree/{model}.log",
    benchmark:
        "results/benchmarks/export_tree/{model}.tsv"


use rule conceptatlas_job as export_graph with:
    input:
        stamped("export_graph"),
        hierarchy=HIERARCHY,
        tokens=TOKENS,
        graph=rules.weigh_graph.output.graph,
    output:
        graphml="results/models/{model}/graph.graphml",
    log:
        "results/logs/export_graph/{model}.log",
    benchmark:
        "results/benchmarks/export_graph/{model}.tsv"


rule communities:
    input:
        expand(CLUSTERED, model=PLAN.names),
    localrule: True


rule graphml:
    input:
        expand(rules.export_tree.output + rules.export_graph.output, model=PLAN.names),
    localrule: True
