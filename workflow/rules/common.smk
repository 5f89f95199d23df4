# The checked config, and what each job takes from it.
# Every cluster job parses this again, so nothing here may use the network or import much.

import json
import shlex
import sys
import time
from importlib.resources import files as package_files
from pathlib import Path

from snakemake.exceptions import WorkflowError

from conceptatlas.auditing.settings import SwapSettings, TemplateSettings
from conceptatlas.core.errors import ConceptAtlasError, known, redacted
from conceptatlas.datasets.catalogue import STORE, record_of
from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, wordnet_files
from conceptatlas.debias.edit_settings import EditOptions
from conceptatlas.editing.methods import METHODS
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import HUB_STORE, can_run, hub_source, local_files, output_side
from conceptatlas.layers import settings as layer_settings
from conceptatlas.layers.answers import answer_files
from conceptatlas.pipeline import closing, report_files
from conceptatlas.pipeline.config import RUN_MODELS, Plan
from conceptatlas.pipeline.config_file import has_settings
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.sizes import job_cost
from conceptatlas.pipeline.steps import DEFAULT_TARGETS
from conceptatlas.tasks.terms import MERGING_ARMS
from snakemake_internals import Engine

ENGINE, STARTED, LIBRARY = Engine(workflow), time.time(), package_files("conceptatlas")
sys.excepthook = closing.without_traceback_on_interrupt


def checked(read, subject):
    """Show a mistake in the config as a message, without a traceback."""
    try:
        return read(subject)
    except ConceptAtlasError as error:
        raise WorkflowError(f"The config needs a correction.\n{redacted(str(error))}") from None


for path in ENGINE.config_files:
    if Path(path).suffix != ".json":
        checked(has_settings, Path(path))

# Optional, since `conceptatlas run --model` and --configfile also work without it.
if checked(has_settings, Path("config.yaml")):

    configfile: "config.yaml"


# A command that replaces the list of models drops what was set up elsewhere for others.
MAY_DROP = [
    section
    for section, (key, _) in RUN_MODELS.items()
    if "models" in ENGINE.typed_overrides
    or ("models" in ENGINE.overrides and not ENGINE.overrides_key(section, key))
]
PLAN = checked(lambda values: Plan(values, drop_unlisted=MAY_DROP), config)
CONFIG, DEBIAS, LAYERS = PLAN.config, PLAN.debias, PLAN.layers
for kind, name in PLAN.dropped:
    logger.warning(f"The {kind} '{name}' is left out, since its model is not in this run.")
ENGINE.follow_receipts(lambda job: job_cost(job.rule, of(job.wildcards), job.inputs, 1).seconds)


wildcard_constraints:
    **dict.fromkeys("model first second name source experiment edit".split(), "[^/]+"),
    **dict.fromkeys("audit edit_study method task_study arm study variant".split(), "[^/]+"),
    shard="(-[1-9][0-9]*-of-[1-9][0-9]*)?",
    run="[^/]+~[0-9]+",
    task="pos|ner",
    bench="[a-z0-9_]+",
    seed="[0-9]+",


# Running a job


def of(wildcards):
    return Scope(PLAN, dict(wildcards.items()))


def per_job(function):
    """Make an input function of one that takes a job's `Scope`."""
    return lambda wildcards: function(of(wildcards))


def as_json(function):
    """Make a job's settings, which must hold all that its result depends on, and no more."""
    return per_job(lambda job: json.dumps(function(job), sort_keys=True))


def memory(wildcards, input, threads, attempt, rulename):
    return job_cost(rulename, of(wildcards), input, threads).memory(attempt)


def minutes(wildcards, input, threads, attempt, rulename):
    return job_cost(rulename, of(wildcards), input, threads).minutes(attempt)


# A conda environment runs its own Python, blind to the host's packages.
PYTHON = "python -E -s" if ENGINE.uses_conda else shlex.quote(sys.executable)
LAUNCH = f"{PYTHON} {shlex.quote(str(ENGINE.folder / 'scripts' / 'launch.py'))}"


def job_files(wildcards, input, output, threads):
    job = {
        "library": str(LIBRARY),
        "wildcards": dict(wildcards.items()),
        "input": dict(input.items()),
        "output": dict(output.items()),
        "threads": threads,
        "backend": CONFIG.search.backend,
        # Apart from the settings, so that a further study fetches and reruns nothing.
        "uses": (
            PLAN.uses(wildcards.model, ENGINE.targets)
            if "location" in output.keys() and wildcards
            else []
        ),
    }
    return json.dumps(job)


def search_environment(wildcards, params):
    backend = CONFIG.search.backend
    if backend in ("faiss_gpu", "torch_cuda") or (backend == "auto" and params.has_gpu):
        return "../../envs/search-gpu.yaml"
    return f"../../envs/{'search-cpu' if backend.endswith('_cpu') else 'communities'}.yaml"


def algorithm_environment(wildcards):
    is_built_in = of(wildcards).model.hierarchy.algorithm == "louvain"
    return f"../../envs/{'communities' if is_built_in else 'algorithms'}.yaml"


def clustering_environment(wildcards):
    needs_faiss = of(wildcards).study.method == "kmeans"
    return f"../../envs/{'search-cpu' if needs_faiss else 'communities'}.yaml"


def listed(section, entries):
    """Return a section's entries, and warn if its target was asked for in vain."""
    if not entries and ENGINE.is_target(section):
        kind = RUN_MODELS[section][1]
        logger.warning(f"There is no {kind} to run. Add one under '{section}' in config.yaml.")
    return entries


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
    return {
        "files": local_files(model.source),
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


# Audits

AUDIT_TABLES = ["terms", "groups", "summary", "swaps", "communities", "tokens"]


def audits():
    """Asked for by name, the target needs no config."""
    return [*(PLAN.audits or (PLAN.plain_audits if ENGINE.is_target("audit") else ()))]


def swap_settings(job, kind):
    return source(job) | {"study": job.audit.part(kind)}


def swapped(wildcards):
    screened = rules.screen_communities.output if of(wildcards).audit.screens else {}
    return {"swaps": rules.swap_terms.output.swaps.format(**wildcards)} | {
        f"screened_{name}": path.format(**wildcards) for name, path in screened.items()
    }


def audit_outputs(wildcards):
    for step in (rules.summarise_audit, rules.publish_audit):
        yield from expand(step.output, audit=listed("audit", audits()))


# Edits of terms


def fit_settings(job):
    options = METHODS[method].options if (method := job.wildcards.get("method")) else ()
    study = job.edit_study.part(SwapSettings) | job.edit_study.only("between", *options)
    return source(job) | {"study": study, "version": method and METHODS[method].version}


def proof_inputs(job):
    study, files = job.edit_study, PLAN.proof_files[job.edit_study.name]
    return weights_inputs(job) | {
        "own": study.files() + study.files("text"),
        "data": own_paths(file for own in files.values() for file in own),
        "patches": expand(rules.fit_edit.output, edit_study=study.name, method=study.methods),
    }


def proof_settings(job):
    files = PLAN.proof_files[job.edit_study.name]
    records = {role: [*map(record_of, own)] for role, own in files.items()}
    return source(job) | {"study": job.edit_study.part(EditOptions), "files": records}


def edit_outputs(wildcards):
    for name, study in listed("edit", PLAN.edits).items():
        for step in (rules.prove_edit, rules.publish_proof, *[rules.save_edit] * study.export):
            yield from expand(step.output, edit_study=name)


# Debias

PATCHES = "results/debias/{experiment}/patches/{edit}.parquet"


def own_paths(files):
    """The samples count by their hash in the settings, since their place changes with a reinstall."""
    return [file.path for file in files if not file.is_demo]


def patch_files(edits):
    return [PATCHES.format(experiment=experiment, edit=edit) for experiment, edit in edits]


def dataset_settings(job):
    downloads = {Path(file.path).name: file for file in PLAN.data_files if file.is_download}
    file = known("download", job.wildcards["name"], downloads)
    return {"url": file.source, "sha256": file.sha256}


def patch_settings(job):
    method = METHODS[job.edit.method]
    settings = {"edit": job.edit, "options": job.experiment.only("seeds", *method.options)}
    return settings | ({"version": method.version} if method.version > 1 else {})


def methods_that(learn):
    """Return the pattern of their edits' names. One that learns needs a job that runs the model."""
    names = "|".join(name for name, method in METHODS.items() if method.learns)
    return f"({names})-[^/]+" if learn else f"(?!({names})-)[^/]+"


def export_settings(job):
    return source(job) | job.experiment.only("tied_output")


def run_inputs(job):
    edits = [(job.run.experiment, job.run.edit)] if job.run.experiment else []
    sentences = f"{STORE}/sentences-{job.run.task}.parquet"
    return weights_inputs(job) | {"sentences": sentences, "patches": patch_files(edits)}


def outcome_inputs(job):
    runs, folder = DEBIAS.runs_of(job.experiment), f"results/models/{job.model.name}/runs"
    edited = f"results/debias/{job.experiment.name}/answers"
    return {
        "sentences": sorted({f"{STORE}/sentences-{run.task}.parquet" for run in runs}),
        "patches": patch_files((job.experiment.name, edit) for edit in job.experiment.edits),
        "vectors": VECTORS.format(model=job.model.name),
        "tokens": TOKENS.format(model=job.model.name),
        "tags": [f"{folder}/{run.name}/tags.parquet" for run in runs],
        "answers": [
            f"{folder}/unedited/answers.parquet",
            *(f"{edited}/{edit}.parquet" for edit in job.experiment.edits),
            *(f"{folder}/{run.name}/answers.parquet" for run in runs),
        ],
    }


def debias_outputs(wildcards):
    for name, experiment in listed("debias", DEBIAS.experiments).items():
        yield from expand(rules.judge_experiment.output, experiment=name)
        edits = list(experiment.edits) if experiment.export else []
        yield from expand(rules.export_model.output, experiment=name, edit=edits)


# Tasks


def arm_inputs(job):
    arm = job.wildcards["arm"]
    edit = known("arm", arm, dict.fromkeys(job.tasks.arms) | job.tasks.edits)
    return weights_inputs(job) | {
        "model": expand(CLUSTERED, model=job.model.name) if arm in MERGING_ARMS else [],
        "patches": patch_files([edit] if edit else []),
    }


def scored_inputs(job):
    each = {"task_study": job.tasks.study.name, "bench": list(job.tasks.benchmarks)}
    runs = each | {"arm": job.tasks.arms, "seed": range(job.tasks.study.seeds)}
    return {
        "examples": expand(rules.read_benchmark.output.table, **each),
        "runs": expand(rules.tune_task.output.predictions, **runs),
    }


def tasks_outputs(wildcards):
    for name, plan in listed("tasks", PLAN.tasks).items():
        yield from expand(rules.score_tasks.output, task_study=name)
        yield from expand(rules.measure_loss.output, task_study=[name] if plan.text else [])


# Layers


def each_variant(path):
    return per_job(
        lambda job: expand(path, study=job.study.name, variant=["unedited", *job.study_edits])
    )


def variant_patches(job):
    edit = known("edit", job.wildcards["variant"], {"unedited": None} | job.study_edits)
    return patch_files([edit] if edit else [])


def extraction_settings(job):
    return source(job) | {"extraction": job.study.part(layer_settings.ExtractionSettings)}


def optional_tables(study):
    wanted = {"extension": study.extend, "neurons": study.neurons}
    return {
        name: f"results/layers/{study.name}/{name}.parquet" for name in filter(wanted.get, wanted)
    }


def layers_outputs(wildcards):
    for name, study in listed("layers", LAYERS.studies).items():
        for step in (rules.align_concepts, rules.follow_communities, rules.gather_labels):
            yield from expand(step.output, study=name)
        yield from optional_tables(study).values()


# The report


def published(kind, section, name, category):
    """Return a rule's figures or tables, marked for `snakemake --report`."""

    def marked(path):
        labels = {"name": Path(path).stem.replace("_", " "), "format": Path(path).suffix[1:]}
        return report(path, category=category, subcategory=kind.title(), labels=labels)

    paths = report_files.paths(kind, section, name, CONFIG.alignment)
    return [marked(f"results/report/{path}") for path in paths]
