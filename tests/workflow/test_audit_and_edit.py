"""The targets audit and edit, on the finished project with a tiny model."""

import shutil

import pytest
import yaml

from browser import Report
from conceptatlas import audit, open_results
from conceptatlas.pipeline.config import Plan
from projects import COMMAND, planned, run
from whole import AUDIT, EDIT, MARKUP, set_up


def test_the_workflow_and_the_function_agree_and_the_saved_model_is_the_proved_one(whole_study):
    results, options = open_results(whole_study), {key: AUDIT[key] for key in ("terms", "contrast")}
    stored = results.audit("tiny")
    found = audit(whole_study / "tiny", templates=AUDIT["templates"], **options)
    effects = stored.terms["effect"].to_pylist()[: len(found.terms)]
    assert found.terms["effect"].to_pylist() == pytest.approx(effects, abs=1e-5)
    assert any(stored.communities["confirmed"].to_pylist())
    output = " ".join((whole_study / "output.txt").read_text().split())
    verdict = (whole_study / "results/edit/tiny/verdict.txt").read_text().split("\n\n")[0]
    assert " ".join(verdict.split()) in output
    assert stored.findings[0] in output
    assert output.index("Editing 6 tokens: indian, pakistani") < output.index("fitting an edit")
    assert (whole_study / "results/edit/tiny/model/README.md").is_file()


def test_the_target_needs_no_config(audited, tmp_path):
    jobs = planned(run([COMMAND, "run", "audit", "-n", "--model", audited("tagger")], tmp_path))
    assert {"swap_terms", "screen_communities", "publish_audit"} < {job.split()[0] for job in jobs}
    jobs = planned(run([COMMAND, "run", "-n", "--model", audited("tagger")], tmp_path))
    assert not [job for job in jobs if "audit" in job.split()[0]]


def test_other_evidence_or_baselines_repeat_no_fit(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    set_up(project, edit=EDIT | {"text": ["The indian man."], "baselines": ["midpoint", "leace"]})
    jobs = planned(run([COMMAND, "run", "audit", "edit", "-n"], project))
    assert jobs == {
        "fit_edit tiny leace",
        "prove_edit tiny",
        "save_edit tiny",
        "publish_proof tiny",
    }


def test_the_explorer_leads_from_a_finding_to_the_lines_that_edit_it(
    whole_study, browser, monkeypatch
):
    report = Report(browser, whole_study / "results/report")
    assert "tiny: The spread between" in report.open().inner_text("main")
    page = report.open("view=audit")
    assert MARKUP in page.inner_text(".warning")
    stored = open_results(whole_study).audit("tiny")
    leader = stored.summary["set"][1].as_py()
    page.get_by_role("link", name=leader, exact=True).click()
    assert report.state()["set"] == leader
    terms = stored.terms.to_pandas().query("set == @leader").sort_values("effect")
    assert report.download(f"Download tiny {leader} as CSV")[1][0] == terms.term.iloc[0]
    monkeypatch.chdir(whole_study)
    config = yaml.safe_load(page.inner_text(".copyable"))
    (study,) = Plan(config | {"models": ["tiny"]}).edits.values()
    assert study.terms == sorted(terms.term)
    assert "gradient's predictions" in page.inner_text(".legend")
    page = report.open("view=proof")
    assert page.inner_text(".verdict").endswith("too little evidence.")
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    assert [row[0] for row in report.download("Download tiny methods as CSV")[1:]] == [
        *("equalise", "control: other tokens", "control: noise", "midpoint")
    ]
    assert report.complaints == []
