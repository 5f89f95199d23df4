"""The workflow inside a user's Snakefile, beside that user's own rules."""

import re
import shutil

import pytest

import whole
from conceptatlas import open_results
from projects import configure, copy_checkout, planned, snakemake, stored_tables, write_models
from samples import CHECKOUT

WORKFLOW = CHECKOUT / "workflow/Snakefile"
INCLUDE = f'include: "{WORKFLOW}"\n'
MODULE = (
    f'configfile: "config.yaml"\nmodule atlas:\n    snakefile: "{WORKFLOW}"\n    config: config\n'
)
# Its wildcard has the name of one of ours, and a value that ours would refuse.
COUNT = """
rule count:
    input: "words.txt"
    output: "count-{task}.txt"
    log: "count-{task}.log"
    shell: "wc -l < {input} > {output}"
"""


@pytest.fixture
def project(tmp_path):
    write_models(tmp_path)
    configure(tmp_path, ["c.txt"])
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(
    "snakefile",
    [INCLUDE + COUNT, COUNT + INCLUDE, f"{MODULE}use rule * from atlas\n{COUNT}"],
    ids=["after an include", "before an include", "beside a module"],
)
def test_a_users_rule_runs_again_when_its_input_changes(project, snakefile):
    (project / "Snakefile").write_text(snakefile)
    for lines in (1, 2):
        (project / "words.txt").write_text("word\n" * lines)
        snakemake(project, "count-all.txt")
        assert (project / "count-all.txt").read_text() == f"{lines}\n"


def test_the_manuals_snakefile_follows_a_setting_even_without_snakemakes_records(project):
    page = (CHECKOUT / "docs/running.md").read_text()
    snakefile = re.search(r"```python\n(# Snakefile\n.*?)```", page, re.DOTALL)[1]
    (project / "Snakefile").write_text(snakefile)
    shutil.copy(project / "c.txt", project / "vectors.txt")
    found = []
    for k in (20, 8):
        (project / "config.yaml").write_text(
            f"title: Mine\natlas: {{models: [vectors.txt], hierarchy: {{k: [{k}]}}}}"
        )
        shutil.rmtree(project / ".snakemake", ignore_errors=True)
        found.append(planned(snakemake(project)))
        count = len(open_results(project / "atlas").hierarchy("vectors").tree)
        assert (project / "vectors-count.txt").read_text() == f"Mine: {count} communities\n"
    assert found[0] - found[1] == {"atlas_read_embeddings vectors"}
    assert not (project / "results").exists()


@pytest.mark.slow
def test_a_users_rule_can_renew_a_source_within_one_run(project):
    rule = (
        'rule train:\n    input: "new.txt"\n    output: "c.txt"\n    shell: "cp {input} {output}"\n'
    )
    (project / "Snakefile").write_text(INCLUDE + rule)
    shutil.copy(project / "c.txt", project / "new.txt")
    snakemake(project, tokens := "results/models/c/tokens.parquet")
    shutil.copy(project / "lone.txt", project / "new.txt")
    assert planned(snakemake(project, tokens)) == {"train", "read_embeddings c"}
    assert open_results(project).embeddings("c").tokens["text"][0].as_py().startswith("x")
    assert planned(snakemake(project, tokens, "-n")) == set()


def test_every_stage_is_planned_under_a_prefix(whole_study, tmp_path):
    ignored = shutil.ignore_patterns("results", "resources", ".snakemake")
    project = shutil.copytree(whole_study, tmp_path / "project", ignore=ignored)
    (project / "Snakefile").write_text(
        f'{MODULE}    prefix: "atlas"\nuse rule * from atlas as atlas_*\n'
    )
    output = snakemake(project, "-n", "atlas_all", "atlas_graphml", "atlas_projector")
    assert len(planned(output)) == len([*whole_study.glob("results/stamps/**/*.json")])
    assert not re.findall(r"[ ,](?:results|resources)/|atlas/atlas", output)


@pytest.mark.slow
def test_every_stage_gives_the_same_tables_under_a_prefix(whole_study, tmp_path):
    whole.write_sources(tmp_path)
    whole.set_up(tmp_path)
    (tmp_path / "Snakefile").write_text(f'{MODULE}    prefix: "atlas"\nuse rule * from atlas\n')
    snakemake(tmp_path, "all", "graphml", "projector")
    assert stored_tables(tmp_path / "atlas") == stored_tables(whole_study)


def test_the_workflow_uses_only_snakemakes_public_names():
    public = {"snakemake.exceptions", "snakemake.utils", "snakemake_interface_logger_plugins.base"}
    rule_files = [CHECKOUT / "Snakefile", WORKFLOW, *CHECKOUT.glob("workflow/rules/*")]
    for file in [*rule_files, *CHECKOUT.glob("workflow/s*/*.py")]:
        text = file.read_text()
        assert {*re.findall(r"(?:from|import) (snakemake\S*)", text)} <= public, file
        assert not re.search(r"\bworkflow\.\w", text), file


def test_the_default_target_and_an_override_of_the_models_need_no_profile(tmp_path):
    write_models(copy_checkout(tmp_path))
    configure(tmp_path, ["a"], layers={"studies": [{"model": "a", "corpus": "demo"}]})
    output = snakemake(tmp_path, "-n", "--workflow-profile", "none", "--config", "models=[b]")
    assert "layer study 'a' is left out" in output and "assemble_report" in planned(output)
    assert not (tmp_path / "results").exists()
