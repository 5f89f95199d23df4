# Which terms and communities move a model's output.


# All that a model needs to run, at the same commit as its table. This rule needs torch, without
# which transformers cannot say what a model can be used for.
use rule conceptatlas_job as download_weights with:
    input:
        stamped(
            "download_weights",
            lambda job: download_settings(job, to_run=True),
            hints=lambda job: {"uses": PLAN.uses(job.model.name)},
        ),
    output:
        location="resources/hub/whole/{model}.txt",
    log:
        "results/logs/download_weights/{model}.log",
    benchmark:
        "results/benchmarks/download_weights/{model}.tsv"
    priority: 3
    localrule: True
    conda:
        "../../envs/models.yaml"


use rule conceptatlas_model_job as swap_terms with:
    input:
        stamped("swap_terms", swap_settings, lambda job: whole_files(job) + job.audit.files()),
        download=per_job(whole_download),
    output:
        swaps="results/audit/{audit}/work/swapped.parquet",
    log:
        "results/logs/swap_terms/{audit}.log",
    benchmark:
        "results/benchmarks/swap_terms/{audit}.tsv"
    priority: 4


use rule conceptatlas_model_job as screen_communities with:
    input:
        stamped(
            "screen_communities",
            screen_settings,
            lambda job: whole_files(job) + job.audit.files("templates"),
        ),
        download=per_job(whole_download),
        model=of_its_model(CLUSTERED),
        confidence=branch(per_job(lambda job: job.audit.core), of_its_model(CONFIDENCE)),
    output:
        swaps="results/audit/{audit}/work/confirmed.parquet",
        communities="results/audit/{audit}/work/ranked.parquet",
        tokens="results/audit/{audit}/work/predicted.parquet",
    log:
        "results/logs/screen_communities/{audit}.log",
    benchmark:
        "results/benchmarks/screen_communities/{audit}.tsv"
    priority: 4


use rule conceptatlas_job as summarise_audit with:
    input:
        stamped("summarise_audit", audit_settings),
        unpack(per_job(audit_parts)),
    output:
        **{name: f"results/audit/{{audit}}/{name}.parquet" for name in AUDIT_TABLES},
        page_data="results/report/data/audits/{audit}/audit.js",
        page_summary="results/audit/{audit}/work/summary.json",
        figures=published("figures", "audits", "{audit}", "Audit of {audit}"),
        tables=published("tables", "audits", "{audit}", "Audit of {audit}"),
        bundle="results/report/data/files/audits/{audit}.js",
    log:
        "results/logs/summarise_audit/{audit}.log",
    benchmark:
        "results/benchmarks/summarise_audit/{audit}.tsv"
    priority: 4
    conda:
        "../../envs/report.yaml"


# Asked for by name, the target needs no config.
rule audit:
    input:
        or_warning("audit", audit_results(PLAN.audits or PLAN.plain_audits)),
    localrule: True
