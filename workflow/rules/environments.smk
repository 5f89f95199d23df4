# The conda environment of each rule that has a choice.


def has_gpu(rule):
    """Say whether the profile, or --set-resources, gives this rule a GPU."""
    given = workflow.resource_settings.overwrite_resources.get(rule, {})
    return "gpu" in given or "gres" in given


def search_environment(rule):
    backend = PLAN.config.search.backend
    if backend in ("faiss_gpu", "torch_cuda") or (backend == "auto" and has_gpu(rule)):
        return "../../envs/search-gpu.yaml"
    return f"../../envs/{'search-cpu' if backend.endswith('_cpu') else 'communities'}.yaml"


def model_environment(rule):
    return f"../../envs/{'models-gpu' if has_gpu(rule) else 'models'}.yaml"


def algorithm_environment(wildcards):
    is_built_in = model_of(wildcards).hierarchy.algorithm == "louvain"
    return f"../../envs/{'communities' if is_built_in else 'algorithms'}.yaml"


def clustering_environment(wildcards):
    needs_faiss = study_of(wildcards).method == "kmeans"
    return f"../../envs/{'search-cpu' if needs_faiss else 'communities'}.yaml"
