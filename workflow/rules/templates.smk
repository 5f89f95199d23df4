# What rules share. Each inherits one of these, and has a script in scripts/ and an entry in
# pipeline/steps.py by its own name. Its log and benchmark are named after it and its wildcards.

# A cap: Snakemake lowers it to the cores that it was given.
MANY_THREADS = 16


# Not `script:`, which would let a conda environment import the host's packages. The files go
# on standard input, because those of many pairs would exceed the limit for an argument.
rule job:
    conda:
        "../../envs/communities.yaml"
    threads: 1
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        settings=as_json(lambda job: {}),
        files=job_files,
        launch=LAUNCH,
        family="tables",  # jobs of one family are forks of one process
        has_gpu=lambda wildcards, resources: bool({"gpu", "gres"} & {*resources.keys()}),
    shell:
        "printf %s {params.files:q} | {params.launch} {params.settings:q} {log:q}"


use rule job as parallel_job with:
    threads: MANY_THREADS


use rule parallel_job as search with:
    conda:
        search_environment


use rule parallel_job as run_model with:
    conda:
        lambda wildcards, params: f"../../envs/models{'-gpu' * params.has_gpu}.yaml"
    params:
        family="models",


use rule job as read_model with:
    conda:
        "../../envs/models.yaml"
    params:
        family="models",


# Compute nodes are often offline. A rule does not inherit `localrule`, so they are listed.
localrules:
    download_model,
    download_output,
    download_weights,
    download_dataset,
    download_namer,


use rule job as download with:
    conda:
        "../../envs/download.yaml"
    resources:
        mem_mb=1500,
    params:
        family="downloads",


# Without torch, transformers cannot say what a model can be used for.
use rule download as download_to_run with:
    conda:
        "../../envs/models.yaml"


use rule job as read_data with:
    conda:
        "../../envs/references.yaml"


use rule job as summarise with:
    conda:
        "../../envs/figures.yaml"


use rule job as publish with:
    conda:
        "../../envs/report.yaml"
