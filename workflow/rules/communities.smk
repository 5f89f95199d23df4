# From a source to its hierarchy of communities.


# Only the table and the tokenizer.
use rule download as download_model with:
    output:
        download="resources/hub/models/{model}.json",
    params:
        settings=as_json(download_settings),


use rule job as read_embeddings with:
    input:
        unpack(per_job(embedding_inputs)),
    output:
        vectors=VECTORS,
        tokens=TOKENS,
        counts="results/models/{model}/work/size.json",
    conda:
        "../../envs/embeddings.yaml"
    params:
        settings=as_json(
            lambda job: {
                "source": job.model.source.plain(),
                "store": HUB_STORE,
                **job.model.embeddings.plain(),
            }
        ),


# The whole vocabulary, or a shard of it, at the first k: the hierarchy's only use of a GPU.
use rule search as find_neighbours with:
    input:
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        neighbours="results/models/{model}/work/neighbours{shard}.npz",
    params:
        settings=as_json(first_k),


use rule parallel_job as approximate_neighbours with:
    input:
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        neighbours="results/models/{model}/work/approximate_neighbours.npz",
    conda:
        "../../envs/search-cpu.yaml"
    params:
        settings=as_json(lambda job: first_k(job) | job.model.search.only("probes")),


use rule job as weigh_graph with:
    input:
        neighbours=neighbour_files,
    output:
        graph="results/models/{model}/work/graph.npz",
    threads: 4


use rule job as split_first_level with:
    input:
        graph=rules.weigh_graph.output.graph,
    output:
        labels="results/models/{model}/work/first_level.npy",
    conda:
        algorithm_environment
    params:
        settings=as_json(
            lambda job: job.model.hierarchy.plain() | first_k(job) | {"consensus_runs": None}
        ),


use rule parallel_job as build_hierarchy with:
    input:
        unpack(per_job(hierarchy_inputs)),
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        hierarchy=HIERARCHY,
    conda:
        algorithm_environment
    params:
        settings=as_json(lambda job: job.model.hierarchy.plain()),


use rule job as export_tree with:
    input:
        hierarchy=HIERARCHY,
        tokens=TOKENS,
    output:
        graphml="results/models/{model}/tree.graphml",


use rule job as export_graph with:
    input:
        hierarchy=HIERARCHY,
        tokens=TOKENS,
        graph=rules.weigh_graph.output.graph,
    output:
        graphml="results/models/{model}/graph.graphml",


rule communities:
    input:
        expand(HIERARCHY, model=PLAN.names),
    localrule: True


rule graphml:
    input:
        expand(rules.export_tree.output + rules.export_graph.output, model=PLAN.names),
    localrule: True
