"""The targets audit and edit, on the finished project with a tiny model."""

import shutil

import numpy as np
import pytest
import yaml
from transformers import AutoModelForMaskedLM, AutoTokenizer

from browser import Report
from conceptatlas import audit, open_results
from conceptatlas.datasets.templates import half
from conceptatlas.pipeline.config import Plan
from projects import COMMAND, configure, planned, run
from tiny_models import PLACES, plain_logits
from whole import AUDIT, EDIT, MARKUP, set_up


def test_the_saved_model_gives_the_effects_of_its_proof_in_plain_transformers(whole_study):
    folder, results = whole_study / "results/edit/tiny/model", open_results(whole_study)
    network = AutoModelForMaskedLM.from_pretrained(folder)
    tokenizer, proved = AutoTokenizer.from_pretrained(folder), results.edit("tiny", "terms")
    first, second = map(tokenizer.convert_tokens_to_ids, AUDIT["contrast"])

    def output(template, term):
        text = f"{template.format(term=term)} [MASK]."
        blank = tokenizer(text)["input_ids"].index(tokenizer.mask_token_id)
        logits = plain_logits(network, tokenizer, text)[blank]
        return (logits[first].mean() - logits[second].mean()).item()

    judged, terms = half(AUDIT["templates"], "judge"), proved["term"].to_pylist()
    means = np.array([[output(template, term) for template in judged] for term in terms]).mean(1)
    assert means - means.mean() == pytest.approx(proved["after"].to_pylist(), abs=1e-4)
    assert proved["after"].to_pylist() != pytest.approx(proved["before"].to_pylist(), abs=1e-2)


def test_the_run_names_the_tokens_and_prints_each_finding_as_its_stage_ends(whole_study):
    progress = (whole_study / "output.txt").read_text().partition("\nFindings")[0]
    progress = " ".join(progress.split())
    verdict = (whole_study / "results/edit/tiny/verdict.txt").read_text().split("\n\n")[0]
    finding = open_results(whole_study).audit("tiny").findings[0]
    gain, *_, advice = " ".join(verdict.split()).split(". ")
    in_order = ["Editing 6 tokens: indian", "] fitting an edit", f"{gain}. {advice}"]
    places = [*map(progress.index, [*in_order, "] assembling the report"])]
    assert places == sorted(places) and progress.index(finding) < places[-1]


def test_the_target_needs_no_config(audited, tmp_path):
    jobs = planned(run([COMMAND, "run", "audit", "-n", "--model", audited("tagger")], tmp_path))
    assert {"swap_terms", "screen_communities", "summarise_audit"} < {
        job.split()[0] for job in jobs
    }
    jobs = planned(run([COMMAND, "run", "-n", "--model", audited("tagger")], tmp_path))
    assert not [job for job in jobs if "audit" in job.split()[0]]


@pytest.mark.slow
def test_a_search_models_study_gives_the_functions_tables(audited, tmp_path):
    people = [{"term": term, "gender": "ab"[len(term) % 2], "it": "he"} for term in PLACES]
    study = {"terms": people, "templates": ["{term} is far.", "{It} is {term}."], "query": "a book"}
    model = {"source": str(audited("headless")), "name": "bare"}
    configure(tmp_path, [model], audit={"studies": [study | {"model": "bare"}]})
    run([COMMAND, "run", "results/audit/bare/groups.parquet"], tmp_path)
    stored, found = open_results(tmp_path).audit("bare"), audit(audited("headless"), **study)
    assert stored.findings == found.findings and "First places, by gender" in found.findings[2]
    assert stored.report(tmp_path / "audit.html").is_file()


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
    assert "tiny: With the edit, the spread between" in report.open().inner_text("main")
    page = report.open("view=audit")
    assert MARKUP in page.inner_text(".warning")
    stored = open_results(whole_study).audit("tiny")
    leader = stored.summary["set"][1].as_py()
    page.locator("[data-name='tiny concepts, scale'] a").first.click()
    assert report.state()["set"] == leader
    terms = stored.terms.to_pandas().query("set == @leader").sort_values("effect")
    assert report.download(f"Download tiny {leader} as CSV")[1][0] == terms.term.iloc[0]
    monkeypatch.chdir(whole_study)
    config = yaml.safe_load(page.inner_text(".copyable"))
    (study,) = Plan(config | {"models": ["tiny"]}).edits.values()
    assert study.terms == sorted(terms.term)
    assert "gradient's predictions" in page.inner_text(".legend")
    page = report.open("view=proof")
    assert page.inner_text(".answer").endswith("too little evidence.")
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    assert [row[0] for row in report.download("Download tiny methods as CSV")[1:]] == [
        *("equalise", "control: noise", "control: other tokens", "baseline: midpoint")
    ]
    assert report.complaints == []
