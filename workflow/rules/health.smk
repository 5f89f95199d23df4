# Which rows of a vocabulary are broken.

from conceptatlas.embeddings.sources import can_run


# Of a model that has none, or whose two tables are tied, nothing more is fetched.
use rule download as download_output with:
    input:
        download="resources/hub/models/{model}.json",
    output:
        download="resources/hub/outputs/{model}.json",
    params:
        settings=as_json(lambda job: download_settings(job) | {"table": "output"}),


use rule run_model as find_suspects with:
    input:
        unpack(per_job(suspect_inputs)),
        vectors=VECTORS,
        tokens=TOKENS,
        corpus=CONFIG.health.files,
    output:
        suspects="results/health/{model}/work/suspects.parquet",
    threads: 2
    params:
        settings=as_json(lambda job: {"source": job.model.source.plain(), "store": HUB_STORE}),


use rule run_model as verify_suspects with:
    input:
        unpack(per_job(weights_inputs)),
        suspects=rules.find_suspects.output.suspects,
    output:
        suspects="results/health/{model}/work/verified.parquet",
    params:
        settings=as_json(source),


use rule job as list_suspects with:
    input:
        suspects=branch(
            lambda wildcards: PLAN.verifies(wildcards.model),
            rules.verify_suspects.output.suspects,
            rules.find_suspects.output.suspects,
        ),
    output:
        tokens="results/health/{model}/tokens.parquet",
        csv="results/health/{model}/tokens.csv",
    params:
        settings=as_json(lambda job: {"could_run": can_run(job.model.source)}),


use rule run_model as repair_vocabulary with:
    input:
        unpack(per_job(weights_inputs)),
        suspects=rules.list_suspects.output.tokens,
    output:
        record=f"results/health/{{model}}/repaired/{RECORD}",
    params:
        settings=as_json(source),


rule health:
    input:
        expand(rules.list_suspects.output, model=PLAN.names),
        expand(rules.repair_vocabulary.output, model=PLAN.repairs),
    localrule: True
