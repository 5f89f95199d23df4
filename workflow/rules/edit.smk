# Editing the rows of some terms, and proving what that cut and kept.


# On its own, so that the tokens and any warning are shown before the long jobs.
use rule read_model as choose_rows with:
    input:
        unpack(per_job(weights_inputs)),
        own=per_job(lambda job: job.edit_study.files()),
    output:
        tokens="results/edit/{edit_study}/tokens.parquet",
        listing="results/edit/{edit_study}/tokens.csv",
    params:
        settings=as_json(fit_settings),


use rule run_model as fit_edit with:
    input:
        unpack(per_job(weights_inputs)),
        own=per_job(lambda job: job.edit_study.files()),
        tokens=rules.choose_rows.output.tokens,
        evidence=per_job(evidence_files),
    output:
        patches="results/edit/{edit_study}/patches/{method}.parquet",
    params:
        settings=as_json(fit_settings),


use rule run_model as prove_edit with:
    input:
        unpack(per_job(proof_inputs)),
        tokens=rules.choose_rows.output.tokens,
    output:
        scores="results/edit/{edit_study}/scores.parquet",
        terms="results/edit/{edit_study}/terms.parquet",
        text="results/edit/{edit_study}/verdict.txt",
    params:
        settings=as_json(proof_settings),


# Snakemake would delete a directory() with all that the user has put into it.
use rule read_model as save_edit with:
    input:
        unpack(per_job(weights_inputs)),
        tokens=rules.choose_rows.output.tokens,
        scores=rules.prove_edit.output.scores,
        patches=per_job(lambda job: proof_inputs(job)["patches"][0]),
    output:
        record=f"results/edit/{{edit_study}}/model/{RECORD}",
    params:
        settings=as_json(source),


rule edit:
    input:
        edit_outputs,
    localrule: True
