# The explorer, and the figures and tables to publish. Each model and study has a job of its own,
# so that a new model redraws no other.

SUMMARIES = {
    "models": expand("results/models/{name}/work/summary.json", name=PLAN.names),
    "audits": expand("results/audit/{name}/work/summary.json", name=PLAN.audits),
    "shortcuts": expand("results/shortcuts/{name}/work/summary.json", name=PLAN.shortcuts),
    "proofs": expand("results/edit/{name}/work/summary.json", name=PLAN.edits),
    "edits": expand("results/debias/{name}/work/summary.json", name=DEBIAS.experiments),
    "tasks": expand("results/tasks/{name}/work/summary.json", name=PLAN.tasks),
    "layers": expand("results/layers/{name}/work/summary.json", name=LAYERS.studies),
}


# The view's other data files lie beside page_data.
use rule conceptatlas_job as publish_model with:
    input:
        stamped("publish_model", lambda job: {"has_suggestions": bool(CONFIG.naming.model)}),
        **STABILITY,
        **EVIDENCE,
        model=CLUSTERED,
        neighbours=per_job(lambda job: neighbour_files(job.model)),
        unmatched="results/models/{model}/findings/unmatched_words.csv",
        suggested_names=(
            ["results/models/{model}/suggested_names.parquet"] if CONFIG.naming.model else []
        ),
    output:
        map="results/models/{model}/map.parquet",
        page_data="results/report/data/models/{model}/model.js",
        page_summary="results/models/{model}/work/summary.json",
        figures=published("figures", "models", "{model}", "{model}"),
        tables=published("tables", "models", "{model}", "{model}"),
        bundle="results/report/data/files/models/{model}.js",
    log:
        "results/logs/publish_model/{model}.log",
    benchmark:
        "results/benchmarks/publish_model/{model}.tsv"
    conda:
        "../../envs/report.yaml"


use rule conceptatlas_job as publish_layers with:
    input:
        stamped(
            "publish_layers",
            lambda job: {"model": job.study.model, "optional": [*optional_tables(job.study)]},
        ),
        unpack(per_job(lambda job: optional_tables(job.study))),
        alignment="results/layers/{study}/alignment.parquet",
        explanations="results/layers/{study}/explanations.parquet",
        communities="results/layers/{study}/communities.parquet",
        labels="results/layers/{study}/labels.parquet",
        names=of_its_model(NAMES),
        occurrences="results/layers/{study}/occurrences.parquet",
        members=UNEDITED_MEMBERS,
        matches="results/layers/{study}/matches.parquet",
    output:
        page_data="results/report/data/layers/{study}/study.js",
        page_summary="results/layers/{study}/work/summary.json",
        figures=published("figures", "layers", "{study}", "Layers of {study}"),
        tables=published("tables", "layers", "{study}", "Layers of {study}"),
        bundle="results/report/data/files/layers/{study}.js",
    log:
        "results/logs/publish_layers/{study}.log",
    benchmark:
        "results/benchmarks/publish_layers/{study}.tsv"
    conda:
        "../../envs/report.yaml"


use rule conceptatlas_job as assemble_report with:
    input:
        stamped(
            "assemble_report",
            lambda job: report_files.index_settings(PLAN),
            hints=lambda job: {"plain_audits": [] if PLAN.audits else [*PLAN.plain_audits]},
        ),
        **SUMMARIES,
        hierarchies=expand(HIERARCHY[0], model=PLAN.names),
        trees=expand(HIERARCHY[1], model=PLAN.names),
        names=expand(NAMES, model=PLAN.names),
        pair_tokens=of_each_pair("results/alignment/pairs/{first}/{second}/tokens.parquet"),
        caseless=of_each_pair("results/alignment/pairs/{first}/{second}/caseless_tokens.parquet"),
        health=expand("results/health/{model}/tokens.parquet", model=PLAN.names),
        comparisons=comparison_files(PLAN.comparisons),
        ranking=RANKING,
        alignment="results/alignment/alignment.parquet",
        matching="results/matching/matching.parquet",
        heatmaps=expand(
            "results/alignment/heatmap_{name}.{kind}",
            name=CONFIG.alignment.matrices,
            kind=["pdf", "png"],
        ),
    output:
        page="results/report/index.html",
        listing="results/report/data/index.js",
        assets="results/report/assets/style.css",
        pairs=of_each_pair("results/report/data/pairs/{first}/{second}/pair.js"),
        figures=published("figures", "pairs", "", "Agreement"),
        tables=published("tables", "pairs", "", "Agreement"),
        bundle="results/report/data/files/pairs/all.js",
    log:
        "results/logs/assemble_report.log",
    benchmark:
        "results/benchmarks/assemble_report.tsv"
    conda:
        "../../envs/report.yaml"


use rule conceptatlas_job as export_projector with:
    input:
        stamped("export_projector"),
        model=CLUSTERED,
        names=NAMES,
    output:
        vectors="results/models/{model}/projector/vectors.tsv",
        metadata="results/models/{model}/projector/metadata.tsv",
    log:
        "results/logs/export_projector/{model}.log",
    benchmark:
        "results/benchmarks/export_projector/{model}.tsv"


rule report:
    input:
        rules.assemble_report.output,
        expand(results_of(rules.publish_model), model=PLAN.names),
    localrule: True


rule projector:
    input:
        expand(rules.export_projector.output, model=PLAN.names),
    localrule: True
