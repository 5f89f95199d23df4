# Which terms and communities move a model's output.

from conceptatlas.auditing.settings import TemplateSettings


use rule run_model as swap_terms with:
    input:
        unpack(per_job(weights_inputs)),
        own=per_job(lambda job: job.audit.files()),
    output:
        swaps="results/audit/{audit}/work/swapped.parquet",
    params:
        settings=as_json(lambda job: swap_settings(job, SwapSettings)),


use rule run_model as screen_communities with:
    input:
        unpack(per_job(weights_inputs)),
        own=per_job(lambda job: job.audit.files("templates")),
        model=of_its_model(CLUSTERED),
        confidence=branch(per_job(lambda job: job.audit.core), of_its_model(CONFIDENCE)),
    output:
        swaps="results/audit/{audit}/work/confirmed.parquet",
        communities="results/audit/{audit}/work/ranked.parquet",
        tokens="results/audit/{audit}/work/predicted.parquet",
    params:
        settings=as_json(lambda job: swap_settings(job, TemplateSettings)),


use rule read_data as summarise_audit with:
    input:
        unpack(swapped),
    output:
        **{name: f"results/audit/{{audit}}/{name}.parquet" for name in AUDIT_TABLES},


rule audit:
    input:
        audit_outputs,
    localrule: True
