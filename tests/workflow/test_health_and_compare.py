"""The targets health and compare, on the finished project."""

import pytest
import transformers

import conceptatlas as ca
from browser import Report
from conceptatlas.pipeline.config import Plan
from projects import COMMAND, planned, run


def test_the_workflow_and_the_functions_agree(whole_study):
    results, sources = (
        ca.open_results(whole_study),
        (whole_study / "tiny", whole_study / "other.txt"),
    )
    health = ca.check_vocabulary(sources[0], corpus=whole_study / "more.conll")
    assert results.health("tiny").tokens.equals(health.tokens)
    stored, found = results.compare("tiny", "other"), ca.compare(*sources, k=[8, 4])
    assert stored.tokens["moved"].to_pylist() == found.tokens["moved"].to_pylist()
    assert stored.findings[0][:40] in (whole_study / "output.txt").read_text()
    assert results.matching()["ceiling_a"].null_count == 0
    assert transformers.AutoModelForMaskedLM.from_pretrained(results.path / "health/tiny/repaired")


def test_the_explorer_shows_both(whole_study, browser):
    report, found = Report(browser, whole_study / "results/report"), ca.open_results(whole_study)
    page = report.open("view=health&study=tiny")
    assert page.inner_text(".verdict") == " ".join(found.health("tiny").findings)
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
