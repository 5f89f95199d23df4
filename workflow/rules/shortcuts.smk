# The concepts that a classifier leans on in a user's own texts.


use rule conceptatlas_model_job as find_shortcuts with:
    input:
        stamped(
            "find_shortcuts",
            lambda job: whole_source(job) | {"study": job.shortcuts.part(ShortcutOptions)},
            lambda job: whole_files(job) + job.shortcuts.files(),
        ),
        download=per_job(whole_download),
        model=of_its_model(CLUSTERED),
    output:
        concepts="results/shortcuts/{search}/concepts.parquet",
        examples="results/shortcuts/{search}/examples.parquet",
    log:
        "results/logs/find_shortcuts/{search}.log",
    benchmark:
        "results/benchmarks/find_shortcuts/{search}.tsv"
    priority: 4


use rule conceptatlas_job as publish_shortcuts with:
    input:
        stamped("publish_shortcuts", lambda job: job.shortcuts.only("model")),
        concepts=rules.find_shortcuts.output.concepts,
        examples=rules.find_shortcuts.output.examples,
    output:
        page="results/shortcuts/{search}/report.html",
        page_data="results/report/data/shortcuts/{search}/shortcuts.js",
        page_summary="results/shortcuts/{search}/work/summary.json",
        figures=published("figures", "shortcuts", "{search}", "Shortcuts of {search}"),
        tables=published("tables", "shortcuts", "{search}", "Shortcuts of {search}"),
        bundle="results/report/data/files/shortcuts/{search}.js",
    log:
        "results/logs/publish_shortcuts/{search}.log",
    benchmark:
        "results/benchmarks/publish_shortcuts/{search}.tsv"
    conda:
        "../../envs/report.yaml"


rule shortcuts:
    input:
        or_warning("shortcuts", shortcut_results()),
    localrule: True
