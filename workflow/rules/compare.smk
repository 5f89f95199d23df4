# What training changed, from a model to each of its later checkpoints.


use rule conceptatlas_job as compare_pair with:
    input:
        stamped("compare_pair", lambda job: {"audits": PLAN.audits_of(*job.pair)}),
        unpack(per_job(comparison_inputs)),
    output:
        **{name: f"results/compare/{{first}}/{{second}}/{name}.parquet" for name in COMPARISON},
    log:
        "results/logs/compare_pair/{first}/{second}.log",
    benchmark:
        "results/benchmarks/compare_pair/{first}/{second}.tsv"


# Asked for by name, the target needs no config.
rule compare:
    input:
        comparison_files(PLAN.comparisons or PLAN.plain_comparisons),
    localrule: True
