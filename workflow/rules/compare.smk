# What training changed, from a model to each of its later checkpoints.


use rule job as compare_pair with:
    input:
        unpack(per_job(comparison_inputs)),
    output:
        **{name: f"results/compare/{{first}}/{{second}}/{name}.parquet" for name in COMPARISON},


rule compare:
    input:
        comparison_files,
    localrule: True
