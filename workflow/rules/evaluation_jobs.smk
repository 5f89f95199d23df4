# The inputs and settings of the jobs that evaluate and name communities.

from conceptatlas.datasets.locations import wordnet_files
from conceptatlas.embeddings.settings import SourceSettings

NAMING = PLAN.config.naming


def wordnet_inputs(wildcards):
    return tracked(wordnet_files(PLAN.wordnet))


def wordnet_settings(wildcards):
    return {"path": str(PLAN.wordnet)}


def category_input(wildcards):
    return tracked([PLAN.categories[wildcards.name].file])


def category_settings(wildcards):
    return PLAN.categories[wildcards.name].plain()


def reference_tables():
    settings = PLAN.config.evaluation
    tables = {
        f"names-{settings.names}": settings.names != "none",
        "places": settings.places != "none",
        "wordnet": PLAN.wordnet,
    }
    return [f"resources/references/{name}.parquet" for name, is_on in tables.items() if is_on]


def evaluation_settings(*keys):
    return lambda wildcards: PLAN.config.evaluation.model_dump(mode="json", include={*keys})


def stability_settings(wildcards):
    return model_of(wildcards).stability.plain()


def hierarchy_files(side):
    return [f"results/models/{{{side}}}/{name}.parquet" for name in ("communities", "hierarchy")]


def namer_download_settings(wildcards):
    return {"source": NAMING.model, "revision": NAMING.revision, "store": HUB_STORE}


def namer_inputs(wildcards):
    if NAMING.url:
        return {}
    if PLAN.namer_kind == "hub":
        return {"download": rules.download_namer.output.location}
    return {"files": tracked(local_files(SourceSettings(source=NAMING.model)))}


def naming_settings(wildcards):
    return NAMING.plain()
