# Which rows of a vocabulary are broken.


# Of a model that has no output table, or whose two tables are tied, no further table is fetched.
use rule conceptatlas_job as download_output with:
    input:
        stamped("download_output", output_settings),
        download="resources/hub/models/{model}.json",
    output:
        download="resources/hub/outputs/{model}.json",
    log:
        "results/logs/download_output/{model}.log",
    benchmark:
        "results/benchmarks/download_output/{model}.tsv"
    priority: 2
    localrule: True
    conda:
        "../../envs/download.yaml"


use rule conceptatlas_model_job as check_vocabulary with:
    input:
        stamped("check_vocabulary", health_settings, health_files),
        unpack(per_job(health_downloads)),
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        tokens="results/health/{model}/tokens.parquet",
        csv="results/health/{model}/tokens.csv",
    log:
        "results/logs/check_vocabulary/{model}.log",
    benchmark:
        "results/benchmarks/check_vocabulary/{model}.tsv"
    wildcard_constraints:
        **models_where(lambda name: not PLAN.verifies(name)),
    priority: 2


# The same check, which also runs the model. A profile can give this rule a GPU.
use rule conceptatlas_model_job as verify_vocabulary with:
    input:
        stamped("verify_vocabulary", health_settings, health_files),
        unpack(per_job(health_downloads)),
        vectors=VECTORS,
        tokens=TOKENS,
    output:
        tokens="results/health/{model}/tokens.parquet",
        csv="results/health/{model}/tokens.csv",
    log:
        "results/logs/verify_vocabulary/{model}.log",
    benchmark:
        "results/benchmarks/verify_vocabulary/{model}.tsv"
    wildcard_constraints:
        **models_where(PLAN.verifies),
    priority: 2


use rule conceptatlas_model_job as repair_vocabulary with:
    input:
        stamped("repair_vocabulary", whole_source, whole_files),
        download=per_job(whole_download),
        suspects="results/health/{model}/tokens.parquet",
    output:
        record=f"results/health/{{model}}/repaired/{RECORD}",
    log:
        "results/logs/repair_vocabulary/{model}.log",
    benchmark:
        "results/benchmarks/repair_vocabulary/{model}.tsv"


rule health:
    input:
        expand("results/health/{model}/tokens.{kind}", model=PLAN.names, kind=["parquet", "csv"]),
        expand(rules.repair_vocabulary.output, model=PLAN.repairs),
    localrule: True
