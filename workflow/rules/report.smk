# Place each token on a map, from the neighbours that are already found.
rule lay_out_map:
    input:
        vectors=rules.read_embeddings.output.vectors,
        tokens=rules.read_embeddings.output.tokens,
        neighbours=neighbour_files,
    output:
        map="results/models/{model}/map.parquet",
    log:
        "results/logs/lay_out_map/{model}.log",
    benchmark:
        "results/benchmarks/lay_out_map/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("lay_out_map"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write a model's data files for the page.
rule pack_model:
    input:
        model=SUBJECT,
        findings=EVIDENCE,
        agreement=rules.measure_stability.output.agreement,
        unmatched=rules.score_references.output.unmatched,
        map=rules.lay_out_map.output.map,
        neighbours=neighbour_files,
        suggestions=suggestion_input,
    output:
        folder=directory("results/report/data/models/{model}"),
        summary="results/models/{model}/work/summary.json",
    log:
        "results/logs/pack_model/{model}.log",
    benchmark:
        "results/benchmarks/pack_model/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("pack_model"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the paper's figures and tables for a model.
rule publish_model:
    input:
        model=SUBJECT,
        findings=EVIDENCE,
        agreement=rules.measure_stability.output.agreement,
        number_order=rules.score_forms.output.number_order,
        case_variants=rules.score_forms.output.case_variants,
    output:
        figures=published("figures", "models/{model}", MODEL_FIGURES, "{model}"),
        tables=published("tables", "models/{model}", MODEL_TABLES, "{model}"),
    log:
        "results/logs/publish_model/{model}.log",
    benchmark:
        "results/benchmarks/publish_model/{model}.tsv"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("publish_model"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Find the concepts on which two models agree most and least.
rule pack_pair:
    input:
        tokens=rules.align_pair.output.tokens,
        first_hierarchy=hierarchy_files("first"),
        second_hierarchy=hierarchy_files("second"),
        names=expand(rules.name_communities.output.names, model=["{first}", "{second}"]),
    output:
        data="results/report/data/pairs/{first}/{second}/pair.js",
    log:
        "results/logs/pack_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/pack_pair/{first}/{second}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("pack_pair"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write an experiment's data file, figure and table.
rule publish_edit:
    input:
        scores=rules.judge_experiment.output.scores,
        verdicts=rules.judge_experiment.output.verdicts,
        chosen=rules.choose_tokens.output.table,
    output:
        data="results/report/data/edits/{experiment}/edit.js",
        summary="results/debias/{experiment}/work/summary.json",
        figures=published("figures", "edits/{experiment}", ["bias_and_damage"], "Edit {experiment}"),
        tables=published("tables", "edits/{experiment}", ["scores"], "Edit {experiment}"),
    log:
        "results/logs/publish_edit/{experiment}.log",
    benchmark:
        "results/benchmarks/publish_edit/{experiment}.tsv"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("publish_edit"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write a layer study's data file, figures and tables.
rule publish_study:
    input:
        unpack(optional_study_tables),
        alignment=rules.align_concepts.output.alignment,
        explanations=rules.align_concepts.output.explanations,
        communities=rules.follow_communities.output.communities,
        labels=rules.gather_labels.output.labels,
        names=study_names,
    output:
        data="results/report/data/layers/{study}/study.js",
        summary="results/layers/{study}/work/summary.json",
        figures=published("figures", "layers/{study}", STUDY_FIGURES, "Layers of {study}"),
        tables=published("tables", "layers/{study}", STUDY_TABLES, "Layers of {study}"),
    log:
        "results/logs/publish_study/{study}.log",
    benchmark:
        "results/benchmarks/publish_study/{study}.tsv"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("publish_study", study_model),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write a task study's data file, figure and tables.
rule publish_tasks:
    input:
        scores=rules.score_tasks.output.scores,
        loss=loss_output,
    output:
        data="results/report/data/tasks/{task_study}/study.js",
        summary="results/tasks/{task_study}/work/summary.json",
        figures=published("figures", "tasks/{task_study}", ["loss"], "Tasks of {task_study}"),
        tables=published("tables", "tasks/{task_study}", TASK_TABLES, "Tasks of {task_study}"),
    log:
        "results/logs/publish_tasks/{task_study}.log",
    benchmark:
        "results/benchmarks/publish_tasks/{task_study}.tsv"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("publish_tasks"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write the page and its index. It reads a summary of each model, and redraws none.
rule assemble_report:
    input:
        models=expand(rules.pack_model.output.summary, model=PLAN.names),
        edits=expand(rules.publish_edit.output.summary, experiment=DEBIAS.experiments),
        tasks=expand(rules.publish_tasks.output.summary, task_study=PLAN.tasks),
        layers=expand(rules.publish_study.output.summary, study=LAYERS.studies),
        alignment=rules.collect_alignment.output.scores,
        matching=rules.collect_matches.output.rates,
        heatmaps=expand("results/alignment/{name}.{kind}", name=HEATMAPS, kind=["pdf", "png"]),
    output:
        page="results/report/index.html",
        listing="results/report/data/index.js",
        assets=directory("results/report/assets"),
        figures=published("figures", "pairs", HEATMAPS, "Agreement"),
        tables=published("tables", "pairs", ["alignment", "matching"], "Agreement"),
    log:
        "results/logs/assemble_report.log",
    benchmark:
        "results/benchmarks/assemble_report.tsv"
    conda:
        "../../envs/report.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("assemble_report", report_settings),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"


# Write a model as the Embedding Projector's two files.
rule export_projector:
    input:
        model=SUBJECT,
        names=rules.name_communities.output.names,
    output:
        vectors="results/models/{model}/projector/vectors.tsv",
        metadata="results/models/{model}/projector/metadata.tsv",
    log:
        "results/logs/export_projector/{model}.log",
    benchmark:
        "results/benchmarks/export_projector/{model}.tsv"
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        task=task("export_projector"),
        launch=launch,
    shell:
        "{params.launch} {params.task:q} {log:q}"
