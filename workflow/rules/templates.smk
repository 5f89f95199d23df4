# What rules share. Each inherits one of these, and has a script in scripts/ and an entry in
# pipeline/steps.py by its own name.
# The rules' priorities bring the findings that most users come for first: the audit's, then the
# edit's and the vocabulary's, then the communities' names. The steps of a fine-tune come as early as
# those, since their long chain would otherwise end a run on one core.


# Not `script:`, which would let a conda environment import the host's packages.
rule conceptatlas_job:
    log:
        "results/logs/job.log",
    wildcard_constraints:
        **WILDCARDS,
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=job_memory,
        runtime=job_minutes,
    params:
        command=job_command,
        has_gpu=lambda wildcards, resources: bool({"gpu", "gres"} & {*resources.keys()}),
    shell:
        "{params.command} {log:q}"


use rule conceptatlas_job as conceptatlas_model_job with:
    conda:
        model_environment
    threads: job_threads
