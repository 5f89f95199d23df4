# The files and settings that the jobs on a model's own table take.

import re

from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, wordnet_files
from conceptatlas.embeddings.layout import GENERATION_FILE
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import HUB_STORE, hub_source, local_files, output_side

# A model's files

VECTORS = "results/models/{model}/vectors.npy"
TOKENS = "results/models/{model}/tokens.parquet"
HIERARCHY = [f"results/models/{{model}}/{name}.parquet" for name in ("communities", "hierarchy")]
CLUSTERED = [VECTORS, TOKENS, *HIERARCHY]
NAMES = "results/models/{model}/community_names.parquet"
CONFIDENCE = "results/models/{model}/confidence.parquet"
RESEEDED = "results/models/{model}/work/reseeded.npy"


def model_tables(*names):
    return {name: f"results/models/{{model}}/{name}.parquet" for name in names}


STABILITY = model_tables("stability", "seed_agreement", "confidence")
EVIDENCE = model_tables("precision", "core_precision", "community_names", "flags", "terms")
EVIDENCE |= model_tables("geography", "number_order", "case_variants")


def of_its_model(paths):
    return per_job(lambda job: expand(paths, model=job.model.name))


def of_each_pair(path):
    return [path.format(first=first, second=second) for first, second in PLAN.pairs]


def models_where(condition):
    """Return the constraints that keep a rule to some of the models."""
    names = [re.escape(name) for name in PLAN.names if condition(name)]
    return WILDCARDS | {"model": "|".join(names) or "(?!)"}


def download_settings(job, to_run=False):
    source = job.model.source
    remote = hub_source(source, to_run=to_run or job.model.kind != "hub") or source
    return remote.only("source", "revision", "tensor", "table", "subfolder", "gguf_file")


def table_download(job):
    return [f"{HUB_STORE}/models/{job.model.name}.json"] if hub_source(job.model.source) else []


def reading_settings(job):
    model = job.model
    settings = {"source": model.source.plain(), "restrict_to": model.restrict_to}
    return settings | model.embeddings.plain()


def whole_download(job):
    is_remote = hub_source(job.model.source, to_run=True)
    return [f"{HUB_STORE}/whole/{job.model.name}.txt"] if is_remote else []


def whole_files(job):
    return [] if job.model.kind == "hub" else local_files(job.model.source, to_run=True)


def whole_source(job):
    source = job.model.source
    if source.subfolder and job.model.kind == "folder":
        return {"source": f"{source.source}/{source.subfolder}"}
    return {"source": source.source}


# Communities


def search_settings(model):
    keys = ["approximate", "probes"] if model.search.approximate else ["shards"]
    return {"k": model.hierarchy.k[0], "search": model.search.only(*keys)}


def search_backend(job):
    return CONFIG.search.only("backend")


def neighbour_files(model):
    search, work = model.search, f"results/models/{model.name}/work"
    if search.approximate:
        return [f"{work}/approximate_neighbours.npz"]
    if search.shards == 1:
        return [f"{work}/neighbours.npz"]
    return [f"{work}/neighbours-{part + 1}-of-{search.shards}.npz" for part in range(search.shards)]


# Evaluation

REFERENCES = CONFIG.evaluation.references(has_wordnet=bool(PLAN.wordnet))
CATEGORIES = expand("resources/references/categories/{name}.parquet", name=sorted(PLAN.categories))
RANKING = ["results/ranking/ranking.parquet"] if PLAN.categories else []


def reference_tables(wildcards):
    is_missed = CONFIG.evaluation.wordnet == "auto" and not PLAN.wordnet
    if is_missed and wildcards.model == PLAN.names[0]:
        logger.warning(f"WordNet was not found, so it is left out. {HOW_TO_GET_WORDNET}")
    return expand("resources/references/{name}.parquet", name=REFERENCES)


def wordnet_of(job):
    return PLAN.wordnet if job.wildcards["name"] == "wordnet" else None


def evaluation_settings(job):
    return {
        "evaluation": CONFIG.evaluation.only("alpha", "shuffles", "seed", "number_ranges"),
        "references": REFERENCES,
        "categories": sorted(PLAN.categories),
    }


def namer_files(job):
    if PLAN.namer_kind != "folder":
        return []
    return local_files(SourceSettings(source=CONFIG.naming.model), to_run=True)


# Health, and what training changed

COMPARISON = ["tokens", "removed", "communities", "matching", "effects", "summary"]


def output_settings(job):
    """The download also brings the whole model, if that is to be asked and no study needs it."""
    name = job.model.name
    is_wanted = PLAN.verifies(name) and not PLAN.runs_whole(name)
    return {
        "source": download_settings(job),
        "whole": download_settings(job, to_run=True) if is_wanted else None,
        "verify": CONFIG.health.verify if is_wanted else None,
    }


def health_downloads(job):
    source, name = job.model.source, job.model.name
    side, verifies = output_side(source), PLAN.verifies(name)
    is_remote = (side and hub_source(side)) or (verifies and hub_source(source, to_run=True))
    return {
        "download": [f"{HUB_STORE}/outputs/{name}.json"] if is_remote else [],
        "weights": whole_download(job) if verifies and PLAN.runs_whole(name) else [],
    }


def health_settings(job):
    return {
        "source": job.model.source.plain(),
        "corpus": [*map(str, CONFIG.health.files)],
        "verify": CONFIG.health.verify,
        "asks_model": PLAN.verifies(job.model.name),
    }


def health_files(job):
    files = whole_files(job)
    if not PLAN.verifies(job.model.name):
        files = [file for file in files if file.name == GENERATION_FILE]
    return sorted({*local_files(job.model.source), *files, *CONFIG.health.files})


def comparison_inputs(job):
    files = {}
    for side, audit in zip(("first", "second"), PLAN.audits_of(*job.pair), strict=True):
        model = PLAN.models[job.wildcards[side]]
        files[side] = expand([*CLUSTERED, NAMES, RESEEDED], model=model.name)
        files[f"{side}_neighbours"] = neighbour_files(model)
        files[f"{side}_audit"] = expand(
            "results/audit/{audit}/{name}.parquet", audit=audit or [], name=["terms", "swaps"]
        )
    return files


def comparison_files(comparisons):
    return [
        f"results/compare/{first}/{second}/{name}.parquet"
        for first, second in comparisons
        for name in COMPARISON
    ]
