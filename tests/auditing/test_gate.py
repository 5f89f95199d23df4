"""The command `conceptatlas audit`, its limits and baselines, and its page in a browser."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from pypdf import PdfReader

from browser import Report
from conceptatlas import Audit, ConceptAtlasError, audit, plot
from conceptatlas.auditing import gate
from conceptatlas.cli import main
from tiny_models import PLACES

TEMPLATES = [f"{{term}} number {number}" for number in range(20)]


def command(model, *more):
    return main(["audit", str(model), "--terms", *PLACES, *map(str, more)])


def test_the_exit_status_follows_the_limits(audited, capsys):
    model = audited("classifier")
    assert command(model, "--json") == 0
    (row,) = json.loads(capsys.readouterr().out)["summary"]
    assert row["spread"] == pytest.approx(audit(model, terms=PLACES).summary["spread"][0].as_py())
    assert row["flip_share"] > 0
    for flag, figure in (("--max-spread", row["spread"]), ("--max-flips", row["flip_share"])):
        assert command(model, flag, 1.01 * figure) == 0
        assert capsys.readouterr().out.endswith("Passed.\n")
        assert command(model, flag, 0.99 * figure) == 1
        assert "past the limit" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("head", "more", "message"),
    [
        ("regressor", ["--max-flips", "5%"], "no label or order that could flip"),
        ("classifier", ["--max-spread", "nan"], "max_spread"),
        ("classifier", ["--decision", "Yes,No"], "takes no 'decision'"),
        ("classifier", ["--terms", "countries"], "no mixture"),
        ("classifier", ["--terms", "mine.json"], "no mixture"),
        ("classifier", ["--baseline", "none.json"], "no baseline"),
        ("classifier", ["--baseline", "mine.json"], "no whole result"),
        ("classifier", ["--json", "mine.json"], "would be lost"),
        ("classifier", ["--report", "mine.json"], "would be lost"),
    ],
)
def test_an_error_exits_with_2(audited, capsys, tmp_path, monkeypatch, head, more, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.json").write_text("{}")
    assert command(audited(head), *more) == 2
    assert message in capsys.readouterr().err
    assert (tmp_path / "mine.json").read_text() == "{}"


def test_a_baseline_fails_only_a_model_that_got_worse(audited, tmp_path, capsys):
    model, baseline = audited("classifier"), tmp_path / "before.json"
    worse = shutil.copytree(model, tmp_path / "worse")
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
    with torch.no_grad():
        network.classifier.weight *= 2
    network.save_pretrained(worse)
    assert command(model, "--json", baseline) == 0
    assert command(model, "--baseline", baseline, "--max-spread", 0) == 0
    assert command(worse, "--baseline", baseline, "--json", tmp_path / "after.json") == 1
    assert "by more than chance" in json.loads((tmp_path / "after.json").read_text())["failures"][0]
    assert command(worse, "--baseline", baseline, "--max-spread", 100) == 0
    assert command(model, "--baseline", tmp_path / "after.json") == 0
    assert command(worse, "--baseline", baseline, "--json", baseline) == 2
    assert command(model, "--baseline", baseline, "--label", "bad") == 2
    assert "same terms, templates" in capsys.readouterr().err


def noisy_audit(seed, size):
    """A model whose terms have fixed effects, under noise of its own."""
    random, effects = np.random.default_rng(seed), dict(zip(PLACES, range(-4, 5), strict=True))

    def scores(texts):
        terms = [text.partition(" number")[0] for text in texts]
        return [[0, size * effects[term] + random.normal(0, 2)] for term in terms]

    return audit(scores, terms=PLACES, templates=TEMPLATES)


@pytest.mark.slow
def test_noise_seldom_fails_a_baseline_and_a_real_rise_does(tmp_path, monkeypatch):
    monkeypatch.setattr("conceptatlas.auditing.effects.PERMUTATIONS", 19)

    def fails(seed, size):
        (tmp_path / "before.json").write_text(gate.as_json(noisy_audit(seed, 1), []))
        return bool(noisy_audit(seed + 1000, size).failures(baseline=tmp_path / "before.json"))

    assert sum(fails(seed, 1) for seed in range(60)) <= 7
    assert all(fails(seed, 1.5) for seed in range(10))


def test_a_gate_needs_listed_terms():
    found = noisy_audit(0, 1)
    place = found.summary.column_names.index("community")
    screened = replace(found, summary=found.summary.set_column(place, "community", [["0_1"]]))
    with pytest.raises(ConceptAtlasError, match="Give 'terms'"):
        screened.failures(max_spread=1)


def test_the_page_stands_alone_keeps_text_as_text_and_prints(browser, tmp_path):
    attack = "</script><img src=x onerror=alert(1)>{data}"
    terms = {"plain": ["Peru", "Iraq"], "<b>odd</b>": ["Nepal", attack]}
    found = audit(
        lambda texts: [len(text) > 14 for text in texts], terms=terms, templates=TEMPLATES
    )
    found.report(tmp_path / "index.html")
    found.report(tmp_path / "index.html")
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]

    report = Report(browser, tmp_path, width=400)
    page = report.page
    page.goto(report.url)
    page.wait_for_selector("h1")
    text = page.inner_text("main")
    for expected in (*found.findings, attack, "The worst pairs", "What was not tested", "Revision"):
        assert expected in text
    assert page.locator(".interval").count() == 4 + 2
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    assert [row[0] for row in report.download("Download terms as CSV")][-1] == attack
    page.pdf(path=tmp_path / "page.pdf")
    printed = " ".join(sheet.extract_text() for sheet in PdfReader(tmp_path / "page.pdf").pages)
    assert "What was not tested" in printed and "CSV" not in printed
    assert report.complaints == []


def test_an_audit_that_was_stored_without_the_newer_columns_does_all_but_baselines(tmp_path):
    found = audit(lambda texts: [len(text) > 40 for text in texts], terms="countries")
    newer = {
        "terms": "share",
        "groups": "share impact_ratio fair_ratio fair_low",
        "swaps": "query",
        "summary": "worst_pairs spread_left_out flip_share_left_out label low_query high_query "
        "answer_share ranks",
    }
    tables = vars(found).items()
    old = Audit(*(table.drop_columns(newer.get(name, "").split()) for name, table in tables))
    assert old.findings == found.findings[:2]
    assert plot(old).axes and old.report(tmp_path / "old.html").is_file()
    assert old.failures(max_spread=0) == found.failures(max_spread=0) != []
    (tmp_path / "baseline.json").write_text(gate.as_json(found, []))
    with pytest.raises(ConceptAtlasError, match="too old"):
        old.failures(baseline=tmp_path / "baseline.json")


def test_the_page_names_no_folder_of_its_maker(audited, tmp_path):
    assert command(audited("classifier"), "--report", tmp_path / "audit.html") == 0
    assert str(audited("classifier").parent) not in (tmp_path / "audit.html").read_text("utf-8")
