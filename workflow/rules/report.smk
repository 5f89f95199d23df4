# The explorer, and the figures and tables to publish. Each entry has jobs of its own, so that a
# new model redraws no other.


use rule job as lay_out_map with:
    input:
        vectors=VECTORS,
        tokens=TOKENS,
        neighbours=neighbour_files,
    output:
        map="results/models/{model}/map.parquet",


use rule job as pack_model with:
    input:
        model=CLUSTERED,
        findings=EVIDENCE,
        agreement=AGREEMENT,
        confidence=CONFIDENCE,
        core_precision=CORE_PRECISION,
        unmatched="results/models/{model}/findings/unmatched_words.csv",
        map=rules.lay_out_map.output.map,
        neighbours=neighbour_files,
        suggestions=(
            ["results/models/{model}/suggested_names.parquet"] if CONFIG.naming.model else []
        ),
    output:
        folder=directory("results/report/data/models/{model}"),
        summary="results/models/{model}/work/summary.json",


use rule publish as publish_model with:
    input:
        model=CLUSTERED,
        findings=EVIDENCE,
        agreement=AGREEMENT,
        number_order="results/models/{model}/number_order.parquet",
        case_variants="results/models/{model}/case_variants.parquet",
    output:
        figures=published("figures", "models", "{model}", "{model}"),
        tables=published("tables", "models", "{model}", "{model}"),
        bundle="results/report/data/files/models/{model}.js",


use rule job as pack_pair with:
    input:
        tokens="results/alignment/pairs/{first}/{second}/tokens.parquet",
        caseless="results/alignment/pairs/{first}/{second}/caseless_tokens.parquet",
        first_hierarchy=expand(HIERARCHY, model="{first}"),
        second_hierarchy=expand(HIERARCHY, model="{second}"),
        names=expand(NAMES, model=["{first}", "{second}"]),
    output:
        data="results/report/data/pairs/{first}/{second}/pair.js",


use rule publish as publish_audit with:
    input:
        audit=expand("results/audit/{{audit}}/{name}.parquet", name=AUDIT_TABLES),
    output:
        data="results/report/data/audits/{audit}/audit.js",
        summary="results/audit/{audit}/work/summary.json",
        figures=published("figures", "audits", "{audit}", "Audit of {audit}"),
        tables=published("tables", "audits", "{audit}", "Audit of {audit}"),
        bundle="results/report/data/files/audits/{audit}.js",
    params:
        settings=as_json(lambda job: job.audit.only("model")),


use rule publish as publish_proof with:
    input:
        tokens="results/edit/{edit_study}/tokens.parquet",
        scores="results/edit/{edit_study}/scores.parquet",
        terms="results/edit/{edit_study}/terms.parquet",
    output:
        data="results/report/data/proofs/{edit_study}/proof.js",
        summary="results/edit/{edit_study}/work/summary.json",
        figures=published("figures", "proofs", "{edit_study}", "Edit of {edit_study}"),
        tables=published("tables", "proofs", "{edit_study}", "Edit of {edit_study}"),
        bundle="results/report/data/files/proofs/{edit_study}.js",
    params:
        settings=as_json(lambda job: job.edit_study.only("model")),


use rule publish as publish_edit with:
    input:
        scores="results/debias/{experiment}/scores.parquet",
        verdicts="results/debias/{experiment}/verdicts.parquet",
        chosen="results/debias/{experiment}/tokens.parquet",
    output:
        data="results/report/data/edits/{experiment}/edit.js",
        summary="results/debias/{experiment}/work/summary.json",
        figures=published("figures", "edits", "{experiment}", "Edit {experiment}"),
        tables=published("tables", "edits", "{experiment}", "Edit {experiment}"),
        bundle="results/report/data/files/edits/{experiment}.js",


use rule publish as publish_study with:
    input:
        unpack(per_job(lambda job: optional_tables(job.study))),
        alignment="results/layers/{study}/alignment.parquet",
        explanations="results/layers/{study}/explanations.parquet",
        communities="results/layers/{study}/communities.parquet",
        labels="results/layers/{study}/labels.parquet",
        names=of_its_model(NAMES),
        occurrences="results/layers/{study}/occurrences.parquet",
        members="results/layers/{study}/concepts/unedited/members.parquet",
        matches="results/layers/{study}/matches.parquet",
    output:
        data="results/report/data/layers/{study}/study.js",
        summary="results/layers/{study}/work/summary.json",
        figures=published("figures", "layers", "{study}", "Layers of {study}"),
        tables=published("tables", "layers", "{study}", "Layers of {study}"),
        bundle="results/report/data/files/layers/{study}.js",
    params:
        settings=as_json(lambda job: job.study.only("model")),


use rule publish as publish_tasks with:
    input:
        scores="results/tasks/{task_study}/scores.parquet",
        loss=branch(per_job(lambda job: job.tasks.text), "results/tasks/{task_study}/loss.parquet"),
    output:
        data="results/report/data/tasks/{task_study}/study.js",
        summary="results/tasks/{task_study}/work/summary.json",
        figures=published("figures", "tasks", "{task_study}", "Tasks of {task_study}"),
        tables=published("tables", "tasks", "{task_study}", "Tasks of {task_study}"),
        bundle="results/report/data/files/tasks/{task_study}.js",


use rule publish as assemble_report with:
    input:
        models=expand(rules.pack_model.output.summary, model=PLAN.names),
        audits=lambda wildcards: expand(rules.publish_audit.output.summary, audit=audits()),
        proofs=expand(rules.publish_proof.output.summary, edit_study=PLAN.edits),
        edits=expand(rules.publish_edit.output.summary, experiment=DEBIAS.experiments),
        tasks=expand(rules.publish_tasks.output.summary, task_study=PLAN.tasks),
        layers=expand(rules.publish_study.output.summary, study=LAYERS.studies),
        health=expand("results/health/{model}/tokens.parquet", model=PLAN.names),
        comparisons=comparison_files,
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
        columns=directory("results/report/data/columns"),
        assets=directory("results/report/assets"),
        figures=published("figures", "pairs", "", "Agreement"),
        tables=published("tables", "pairs", "", "Agreement"),
        bundle="results/report/data/files/pairs/all.js",
    # A cluster's job would not see the target that asked for what no config lists.
    localrule: not (PLAN.audits and PLAN.comparisons)
    params:
        settings=as_json(lambda job: report_files.index_settings(PLAN, audits())),


use rule job as export_projector with:
    input:
        model=CLUSTERED,
        names=NAMES,
    output:
        vectors="results/models/{model}/projector/vectors.tsv",
        metadata="results/models/{model}/projector/metadata.tsv",


rule report:
    input:
        rules.assemble_report.output,
        expand(rules.publish_model.output, model=PLAN.names),
        of_each_pair(rules.pack_pair.output.data),
    localrule: True


rule projector:
    input:
        expand(rules.export_projector.output, model=PLAN.names),
    localrule: True
