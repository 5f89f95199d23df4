# The files and settings of the jobs that make the report.

import hashlib

REPORT = "results/report"
MODEL_FIGURES = ["tree", "names", "places", "number_order"]
MODEL_TABLES = [*FINDINGS, "number_order", "case_variants"]
TASK_TABLES = ["task_scores", "loss"]
STUDY_FIGURES = ["tags_by_layer", "communities_by_layer"]
STUDY_TABLES = ["tags_by_layer", "communities_by_layer", "unexplained"]
HEATMAPS = [f"heatmap_k{k}" for k in PLAN.config.alignment.k]
EVIDENCE = [
    rules.build_hierarchy.output.tree,
    rules.score_references.output.precision,
    rules.name_communities.output.names,
    rules.measure_stability.output.stability,
    rules.flag_communities.output.flags,
]


def files_of(kind, folder, names):
    suffixes = ("pdf", "png") if kind == "figures" else ("csv", "tex")
    return [f"{REPORT}/{kind}/{folder}/{name}.{suffix}" for name in names for suffix in suffixes]


def published(kind, folder, names, category):
    """Return a rule's figures or tables, marked for `snakemake --report`."""

    def marked(path):
        labels = {"name": Path(path).stem.replace("_", " "), "format": Path(path).suffix[1:]}
        return report(path, category=category, subcategory=kind.title(), labels=labels)

    return [marked(path) for path in files_of(kind, folder, names)]


def suggestion_input(wildcards):
    return expand(rules.suggest_names.output, model=[wildcards.model] if NAMING.model else [])


def report_settings(wildcards):
    sets = [(name, f"models/{name}", MODEL_FIGURES, MODEL_TABLES) for name in PLAN.names]
    sets.append(("all pairs of models", "pairs", HEATMAPS, ["alignment", "matching"]))
    sets += [
        (f"the experiment {name}", f"edits/{name}", ["bias_and_damage"], ["scores"])
        for name in DEBIAS.experiments
    ]
    sets += [(f"the tasks of {at}", f"tasks/{at}", ["loss"], TASK_TABLES) for at in PLAN.tasks]
    sets += [
        (f"the layers of {name}", f"layers/{name}", STUDY_FIGURES, STUDY_TABLES)
        for name in LAYERS.studies
    ]
    files = [
        (title, [*files_of("figures", folder, figures), *files_of("tables", folder, tables)])
        for title, folder, figures, tables in sets
    ]
    # The hash of a rule's code follows Python's imports alone.
    site = b"".join(path.read_bytes() for path in sorted(LIBRARY.glob("explorer/site/*.*")))
    return {
        "models": PLAN.names,
        "edits": list(DEBIAS.experiments),
        "tasks": list(PLAN.tasks),
        "layers": list(LAYERS.studies),
        "dropped": PLAN.dropped,
        "files": [(title, [at[len(REPORT) + 1 :] for at in paths]) for title, paths in files],
        "site": hashlib.sha256(site).hexdigest()[:16],
    }
