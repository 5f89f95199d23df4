# The files and settings that the jobs on a model's own table take.

from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.layout import GENERATION_FILE
from conceptatlas.embeddings.sources import HUB_STORE, hub_source, local_files, output_side

# A model's files

VECTORS, TOKENS = "results/models/{model}/vectors.npy", "results/models/{model}/tokens.parquet"
HIERARCHY = [f"results/models/{{model}}/{name}.parquet" for name in ("communities", "hierarchy")]
CLUSTERED = [VECTORS, TOKENS, *HIERARCHY]
PRECISION = "results/models/{model}/precision.parquet"
NAMES = "results/models/{model}/community_names.parquet"
AGREEMENT = "results/models/{model}/seed_agreement.parquet"
CONFIDENCE = "results/models/{model}/confidence.parquet"
CORE_PRECISION = "results/models/{model}/core_precision.parquet"
CARRIERS = "resources/labels/{model}.parquet"  # it repeats outside data, so it is no result
RANKING = ["results/ranking/ranking.parquet"] * bool(PLAN.categories)
RESEEDED = "results/models/{model}/work/reseeded.npy"
EVIDENCE = [HIERARCHY[1], PRECISION, NAMES]
EVIDENCE += ["results/models/{model}/stability.parquet", "results/models/{model}/flags.parquet"]


def of_its_model(paths):
    return per_job(lambda job: expand(paths, model=job.model.name))


def of_each_pair(path):
    return [path.format(first=first, second=second) for first, second in PLAN.pairs]


def download_settings(job, to_run=False):
    remote = (
        hub_source(job.model.source, to_run=to_run or job.model.kind != "hub") or job.model.source
    )
    keys = "source", "revision", "tensor", "table", "subfolder", "gguf_file"
    return remote.only(*keys) | {"store": HUB_STORE}


def embedding_inputs(job):
    model = job.model
    return {
        "files": local_files(model.source),
        "download": [f"{HUB_STORE}/models/{model.name}.json"] * bool(hub_source(model.source)),
        "restrict_to": expand(TOKENS, model=model.restrict_to or []),
    }


def weights_inputs(job):
    remote = hub_source(job.model.source, to_run=True)
    return {
        "download": [f"{HUB_STORE}/whole/{job.model.name}.txt"] * bool(remote),
        "files": [] if job.model.kind == "hub" else local_files(job.model.source, to_run=True),
    }


def source(job):
    own = job.model.source
    is_below = own.subfolder and job.model.kind == "folder"
    return {"source": f"{own.source}/{own.subfolder}" if is_below else own.source}


def first_k(job):
    return {"k": job.model.hierarchy.k[:1]}


def neighbour_files(wildcards):
    return neighbours_of(of(wildcards).model)


def neighbours_of(model):
    search, work = model.search, f"results/models/{model.name}/work"
    if search.approximate or search.shards == 1:
        return f"{work}/{'approximate_' * search.approximate}neighbours.npz"
    return [f"{work}/neighbours-{part + 1}-of-{search.shards}.npz" for part in range(search.shards)]


def hierarchy_inputs(job):
    """A consensus splits the first level anew in each of its runs."""
    work, is_rough = f"results/models/{job.model.name}/work", job.model.search.approximate
    start = "graph.npz" if job.model.hierarchy.consensus_runs else "first_level.npy"
    return {
        "start": f"{work}/{start}",
        "approximate": [f"{work}/approximate_neighbours.npz"] * is_rough,
    }


# Evaluation


def reference_tables(wildcards):
    settings = CONFIG.evaluation
    if settings.wordnet == "auto" and not PLAN.wordnet and wildcards.model == PLAN.names[0]:
        logger.warning(f"WordNet was not found, so it is left out. {HOW_TO_GET_WORDNET}")
    tables = {
        f"names-{settings.names}": settings.names != "none",
        "places": settings.places != "none",
        "wordnet": PLAN.wordnet,
    }
    return [f"resources/references/{name}.parquet" for name, is_on in tables.items() if is_on]


def namer_inputs(wildcards):
    if PLAN.namer_kind == "folder":
        return {"files": local_files(SourceSettings(source=CONFIG.naming.model), to_run=True)}
    return {"download": [f"{HUB_STORE}/namer.txt"] * (PLAN.namer_kind == "hub")}


# Health, and what training changed

COMPARISON = ["tokens", "removed", "communities", "matching", "effects", "summary"]


def suspect_inputs(job):
    model, side = job.model, output_side(job.model.source)
    generation = [file for file in weights_inputs(job)["files"] if file.name == GENERATION_FILE]
    return {
        "files": local_files(model.source) + generation,
        "download": [f"{HUB_STORE}/outputs/{model.name}.json"] * bool(side and hub_source(side)),
    }


def comparisons():
    """Asked for by name, the target compares the first model with the others."""
    first, *others = PLAN.names
    return PLAN.comparisons or [(first, own) for own in others if ENGINE.is_target("compare")]


def comparison_inputs(job):
    files = {}
    for side, audit in zip(("first", "second"), PLAN.audits_of(*job.pair), strict=True):
        model = PLAN.models[job.wildcards[side]]
        files[side] = expand([*CLUSTERED, NAMES, RESEEDED], model=model.name)
        files[f"{side}_neighbours"] = neighbours_of(model)
        files[f"{side}_audit"] = expand(
            "results/audit/{audit}/{name}.parquet", audit=audit or [], name=["terms", "swaps"]
        )
    return files


def comparison_files(wildcards):
    for first, second in comparisons():
        yield from expand(rules.compare_pair.output, first=first, second=second)
