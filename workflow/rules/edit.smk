# Editing the rows of some terms, and proving what that cut and kept.


# This has a job of its own, so that a user can read the list before the fit.
use rule conceptatlas_model_job as find_members with:
    input:
        stamped(
            "find_members", member_settings, lambda job: whole_files(job) + job.edit_study.files()
        ),
        download=per_job(whole_download),
        model=of_its_model(CLUSTERED),
        confidence=of_its_model(CONFIDENCE),
    output:
        members="results/edit/{edit_study}/members.parquet",
        listing="results/edit/{edit_study}/members.csv",
    log:
        "results/logs/find_members/{edit_study}.log",
    benchmark:
        "results/benchmarks/find_members/{edit_study}.tsv"
    priority: 2


# The fit checks the proof's evidence first, so that a mistake in it does not wait for the proof.
use rule conceptatlas_model_job as fit_edit with:
    input:
        stamped(
            "fit_edit",
            fit_settings,
            lambda job: whole_files(job) + job.edit_study.files(),
            hints=proof_settings,
        ),
        download=per_job(whole_download),
        members=per_job(members_file),
    output:
        tokens="results/edit/{edit_study}/work/tokens-{method}.parquet",
        patches="results/edit/{edit_study}/patches/{method}.parquet",
    log:
        "results/logs/fit_edit/{edit_study}/{method}.log",
    benchmark:
        "results/benchmarks/fit_edit/{edit_study}/{method}.tsv"
    priority: 2


use rule conceptatlas_model_job as prove_edit with:
    input:
        stamped("prove_edit", proof_settings, proof_sources),
        download=per_job(whole_download),
        members=per_job(members_file),
        tokens=fitted("tokens", only_first=True),
        patches=fitted("patches"),
    output:
        tokens="results/edit/{edit_study}/tokens.parquet",
        listing="results/edit/{edit_study}/tokens.csv",
        scores="results/edit/{edit_study}/scores.parquet",
        terms="results/edit/{edit_study}/terms.parquet",
        groups="results/edit/{edit_study}/groups.parquet",
        texts="results/edit/{edit_study}/texts.parquet",
        text="results/edit/{edit_study}/verdict.txt",
    log:
        "results/logs/prove_edit/{edit_study}.log",
    benchmark:
        "results/benchmarks/prove_edit/{edit_study}.tsv"
    priority: 2


# Snakemake would delete a directory() with all that the user has put into it. With the proof's
# settings in its stamp, a run sees at its start if this job would replace a file of the user's.
use rule conceptatlas_job as save_edit with:
    input:
        stamped("save_edit", proof_settings, proof_sources),
        download=per_job(whole_download),
        tokens=rules.prove_edit.output.tokens,
        scores=rules.prove_edit.output.scores,
        patches=fitted("patches", only_first=True),
    output:
        record=f"results/edit/{{edit_study}}/model/{RECORD}",
    log:
        "results/logs/save_edit/{edit_study}.log",
    benchmark:
        "results/benchmarks/save_edit/{edit_study}.tsv"
    conda:
        "../../envs/models.yaml"


use rule conceptatlas_job as publish_proof with:
    input:
        stamped("publish_proof", lambda job: job.edit_study.only("model")),
        tokens=rules.prove_edit.output.tokens,
        scores=rules.prove_edit.output.scores,
        terms=rules.prove_edit.output.terms,
        groups=rules.prove_edit.output.groups,
        texts=rules.prove_edit.output.texts,
    output:
        page="results/edit/{edit_study}/report.html",
        page_data="results/report/data/proofs/{edit_study}/proof.js",
        page_summary="results/edit/{edit_study}/work/summary.json",
        figures=published("figures", "proofs", "{edit_study}", "Edit of {edit_study}"),
        tables=published("tables", "proofs", "{edit_study}", "Edit of {edit_study}"),
        bundle="results/report/data/files/proofs/{edit_study}.js",
    log:
        "results/logs/publish_proof/{edit_study}.log",
    benchmark:
        "results/benchmarks/publish_proof/{edit_study}.tsv"
    conda:
        "../../envs/report.yaml"


rule edit:
    input:
        or_warning("edit", edit_results()),
    localrule: True
