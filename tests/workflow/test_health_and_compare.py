"""The targets health and compare, on the finished project."""

import pytest
import transformers

import conceptatlas as ca
from browser import Report
from conceptatlas.pipeline.config import Plan
from projects import COMMAND, planned, run, write_models


def test_the_run_prints_the_comparison_and_saves_a_repair_that_loads(whole_study):
    results = ca.open_results(whole_study)
    assert (
        results.compare("tiny", "other").findings[0][:40]
        in (whole_study / "output.txt").read_text()
    )
    assert transformers.AutoModelForMaskedLM.from_pretrained(results.path / "health/tiny/repaired")


def test_the_explorer_shows_both(whole_study, browser):
    report, found = Report(browser, whole_study / "results/report"), ca.open_results(whole_study)
    page = report.open("view=health&study=tiny")
    assert page.inner_text(".answer") == " ".join(found.health("tiny").findings)
    report.open("view=compare")
    most = found.compare("tiny", "other").tokens.sort_by([("moved", "descending")])
    assert int(report.download("Tokens that moved most")[1][1]) == most["token_id"][0].as_py()
    assert "tiny with itself" in report.download("matching as CSV")[0]
    assert report.complaints == []


def test_compare_needs_no_config(audited, tmp_path):
    models = ["--model", audited("masked"), "--model", audited("classifier")]
    jobs = planned(run([COMMAND, "run", "compare", "health", "-n", *models], tmp_path))
    assert f"compare_pair {audited('masked').name} {audited('classifier').name}" in jobs


@pytest.mark.parametrize(("verify", "expected"), [("auto", ["b"]), (True, ["a", "b"]), (False, [])])
def test_no_model_is_fetched_whole_only_to_verify_it_unless_that_is_asked(verify, expected):
    plan = Plan(
        {
            "models": ["o/a", "o/b"],
            "audit": {"studies": {"model": "b"}},
            "health": {"verify": verify},
        }
    )
    assert [*filter(plan.verifies, plan.names)] == expected


def test_naming_the_target_verifies_every_model():
    assert Plan({"models": ["o/a"], "command": {"targets": ["health"]}}).verifies("a")


@pytest.mark.slow
def test_a_hub_model_that_cannot_run_is_still_checked(hub, tmp_path):
    write_models(tmp_path)
    (tmp_path / "a/model.safetensors").rename(tmp_path / "a/consolidated.safetensors")
    hub.publish("lab/table", tmp_path / "a")
    output = run([COMMAND, "run", "health", "--model", "lab/table"], tmp_path)
    assert "lab/table is not asked about its suspects" in output
    assert ca.open_results(tmp_path).health("table").provenance["tokens"] == 300
