"""The debias target, on one finished project with a tiny model."""

import shutil

import pytest
import yaml
from transformers import AutoModelForMaskedLM

from browser import Report
from conceptatlas import open_results
from conceptatlas.io.tables import provenance, read_table
from projects import COMMAND, planned, run
from tiny_models import demo
from whole import EXPERIMENT, set_up


def rules(folder, *arguments):
    jobs = planned(run([COMMAND, "run", "debias", "-n", *arguments], folder))
    return sorted(job.split()[0] for job in jobs)


@pytest.fixture
def finished(whole_study):
    return whole_study


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project")


def test_every_arm_is_scored_before_and_after_tuning(finished):
    scores = open_results(finished).debias("first").to_pandas()
    assert set(zip(scores.arm, scores.fine_tuned, strict=True)) == {
        *((arm, False) for arm in ("none", "edit", "noise", "matched")),
        *((arm, True) for arm in ("none", "edit")),
    }
    assert set(scores.dataset) == {"bbq", "bbq_reworded", "crows_pairs", "tagging", "wikipedia"}
    assert {"paper_score", "bias_ambiguous", "f1_change", "overlap", "unscored_items"} < {
        *scores.metric
    }
    items = read_table(finished / "results/debias/first/items.parquet").to_pandas()
    chosen = "arm == 'noise' and dataset == 'bbq'"
    (size,) = scores.query(
        f"{chosen} and subset == 'group' and metric == 'preference_size'"
    ).itertuples()
    preferences = items.query(f"{chosen} and mentions_group").preference.dropna()
    assert (size.value, size.n) == (pytest.approx(preferences.abs().mean()), 16)
    assert size.low < size.value < size.high
    assert len(preferences) == 3 * 16
    AutoModelForMaskedLM.from_pretrained(finished / "results/debias/first/models/resample-1")


def test_every_result_from_the_samples_says_that_it_is_no_evidence(finished):
    results = finished / "results"
    names = ("scores", "items", "verdicts")
    tables = [results / f"debias/first/{name}.parquet" for name in names]
    assert all(all(read_table(path)["is_demo"].to_pylist()) for path in tables)
    tables += [*results.glob("debias/*/answers/*"), *results.glob("models/*/runs/*/*.parquet")]
    assert len(tables) == 9
    assert all("not evidence" in provenance(read_table(path))["notice"] for path in tables)
    lines = (results / "debias/first/verdict.txt").read_text().splitlines()
    opening, notice = " ".join(lines).split("  ")[:2]
    assert opening.startswith("In BBQ's questions about ") and "tiny prefers the" in opening
    assert "a demonstration only" in opening and "NOT EVIDENCE" in notice
    assert lines[-1] == "Verdict on resample-1: too little evidence (a demonstration only)."


def test_the_explorer_shows_bias_against_damage_with_controls(finished, browser):
    report = Report(browser, finished / "results/report")
    page = report.open()
    page.get_by_role("link", name="first", exact=True).first.click()
    assert "not evidence" in report.settled().inner_text(".warning")
    assert "Verdict on resample-1: too little evidence" in page.inner_text(".answer")
    bias, trade = page.locator(".chart").evaluate_all("(all) => all.map((chart) => chart.data)")
    scores = open_results(finished).debias("first").to_pandas()
    sizes = scores.query("dataset == 'bbq' and subset == 'group' and metric == 'preference_size'")
    sizes = sizes[~sizes.fine_tuned].set_index("arm").loc[["none", "edit", "noise", "matched"]]
    assert [trace["x"][0] for trace in bias] == pytest.approx(list(sizes.value), rel=1e-3)
    highs = [trace["x"][0] + trace["error_x"]["array"][0] for trace in bias]
    assert highs == pytest.approx(list(sizes.high), rel=1e-3)
    (damage,) = scores.query("subset == 'all' and metric == 'f1_change'").value
    page.get_by_label("Bias as").select_option("stereotyped_share")
    assert report.state()["measure"] == "stereotyped_share"
    assert pytest.approx([damage], abs=1e-4) in [trade[1]["y"]]
    assert all(
        "a demonstration" in report.open(view).inner_text("main")
        for view in ("", "view=provenance")
    )
    assert "not evidence" in (finished / "results/report/tables/edits/first/scores.tex").read_text()
    for view in ("view=alignment", "view=downloads&set=the+experiment+first"):
        assert report.open(view).get_by_role("alert").count() == 0
    assert report.complaints == []


def test_a_second_experiment_shares_the_baselines_runs(project):
    assert rules(project) == []
    set_up(project, EXPERIMENT, EXPERIMENT | {"name": "second", "methods": "leace"})
    steps = "choose_tokens export_model judge_experiment make_patches score_patches score_tuned"
    assert rules(project) == [*steps.split(), "tune_tagger"]


def test_a_new_strength_or_prompt_repeats_no_fine_tune(project):
    set_up(project, EXPERIMENT | {"strengths": [1, 0.5], "fine_tune": ["resample-1"]})
    assert rules(project) == ["export_model", "judge_experiment", "make_patches", "score_patches"]
    set_up(project, EXPERIMENT, bias={"second_prompt": None})
    assert {*rules(project)} == {
        "score_unedited",
        "score_patches",
        "score_tuned",
        "judge_experiment",
    }


def test_one_line_switches_to_the_real_sets(project):
    set_up(project, EXPERIMENT, data="real")
    assert rules(project).count("download_dataset") == 5


def test_a_data_set_is_downloaded_by_its_rule_and_a_failure_is_no_fallback(project, address):
    shutil.copy(demo("bbq").path, project.parent / "items.jsonl")
    target = [COMMAND, "run", "resources/datasets/bias_items.parquet"]
    set_up(project, EXPERIMENT, bias={"bbq": f"{address}/items.jsonl"})
    run(target, project)
    items = read_table(project / target[-1]).to_pandas()
    assert items.groupby("dataset").is_demo.all().to_dict() == {"bbq": False, "crows_pairs": True}
    set_up(project, EXPERIMENT, bias={"bbq": f"{address}/gone.jsonl"})
    assert "answered HTTP 404" in run(target, project, succeeds=False)


def test_an_experiment_drops_out_when_a_command_replaces_its_model(project):
    (project / "tiny").rename(project / "another")
    assert "'first' is left out" in run([COMMAND, "run", "-n", "--model", "another"], project)
    config = yaml.safe_load((project / "config.yaml").read_text())
    (project / "config.yaml").write_text(yaml.safe_dump(config | {"models": ["another"]}))
    assert "'tiny', which is not listed" in run([COMMAND, "run", "-n"], project, succeeds=False)
