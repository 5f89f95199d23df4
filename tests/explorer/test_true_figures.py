"""Every study of every view opens, and what it shows or hands out is what was stored."""

import csv
import re

import pytest

import conceptatlas as ca
from browser import Report, module
from conceptatlas.io.tables import read_table
from samples import contents

# Each view's key in the address, and the list of its studies in the report's index.
STUDIES = {
    "model": ("model", "models"),
    "health": ("study", "health"),
    "compare": ("study", "compare"),
    "audit": ("study", "audits"),
    "proof": ("study", "proofs"),
    "edit": ("edit", "edits"),
    "tasks": ("study", "tasks"),
    "layers": ("study", "layers"),
}


@pytest.fixture
def report(browser, whole_study):
    opened = Report(browser, whole_study / "results/report")
    yield opened
    assert opened.complaints == []
    opened.page.close()


@pytest.fixture(scope="module")
def shared_report(browser, whole_study):
    """One page, for the tests that leave nothing changed in it."""
    opened = Report(browser, whole_study / "results/report")
    opened.open()
    yield opened
    assert opened.complaints == []


def test_every_study_of_every_view_opens(report):
    page = report.open()
    index = page.evaluate(f"{module('loading')}.then((at) => at.loadData('index'))")
    addresses = page.eval_on_selector_all("nav a", "(links) => links.map((link) => link.hash)")
    tabs = {address.split("=")[1] for address in addresses}
    states = [{"view": view} for view in tabs - {*STUDIES}]
    states += [{"view": "downloads", "set": name} for name in index["files"]]
    states += [{"view": "pair", "a": "other", "b": "tiny"}]
    for view, (key, kind) in STUDIES.items():
        assert index[kind], view
        states += [{"view": view, key: study["name"]} for study in index[kind]]
    assert {"view": "audit", "study": "plain"} in states
    for state in states:
        report.go(**state)
        assert report.state() == state
        assert page.get_by_role("alert").all_inner_texts() == [], state
        assert not re.search(r"undefined|NaN|\[object", page.inner_text("main")), state
        assert page.locator("main").evaluate("(main) => main.scrollWidth <= main.clientWidth"), (
            state
        )
        answer, advice = page.locator(".opening p").all_inner_texts()
        assert answer.endswith(".") and re.fullmatch(r"Next: \w.+\.", advice), state


def test_a_tokens_stability_and_confidence_are_those_of_the_community_beside_it(
    report, whole_study
):
    folder = whole_study / "results/models/tiny"
    stability = read_table(folder / "stability.parquet").to_pandas().set_index("community")
    for address in ("words=river%0Abank%0Aindian", "words=river&level=4"):
        report.open(f"view=model&model=tiny&colour=stability&{address}")
        for row in report.records("tiny selection as CSV"):
            expected = stability.stability[row["community"]]
            assert float(row["stability"]) == pytest.approx(expected, abs=0.002)
    # A community of the second level, on a map that is coloured for the first.
    path = row["community"]
    report.open(f"view=model&model=tiny&colour=stability&level=8&community={path}")
    found = {float(row["stability"]) for row in report.records("members as CSV")}
    assert [*found] == pytest.approx([stability.stability[path]], abs=0.002)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["bar", "Mas", "resume", "café"], [-1, -1, -1, -1, 1]),
        (["bar", "mas", "resume", "cafe"], [0, 1, 2, 0, 1]),
        (["bar", "mas", "resume", "café"], [-1, -1, -1, 0, 1]),
    ],
)
def test_a_pasted_word_is_respelt_only_as_the_vocabulary_would(report, texts, expected):
    script = f"""([texts, words]) => {module("lookup")}.then(({{ Lookup }}) => {{
        const lookup = new Lookup({{ texts, starts: texts.map(() => 1) }});
        return words.map((word) => lookup.token(word));
    }})"""
    assert (
        report.open().evaluate(script, [texts, ["Bär", "más", "résumé", "Bar", "Mas"]]) == expected
    )


def test_downloads_hold_every_row_and_the_stored_numbers(report, whole_study):
    stored = ca.open_results(whole_study).audit("plain").terms.sort_by("effect")
    report.open("view=audit&study=plain")
    rows = report.records("Download plain terms as CSV")
    assert len(stored) > 24 and [row["term"] for row in rows] == stored["term"].to_pylist()

    report.open("view=health&study=tiny")
    health = read_table(whole_study / "results/health/tiny/tokens.parquet")
    listed = [row["token"].lstrip("'") for row in report.records("tiny suspects as CSV")]
    assert listed == [token.lstrip("'") for token in health["token"].to_pylist()]


@pytest.mark.parametrize(
    ("state", "name", "path", "query", "columns"),
    [
        (
            {"view": "alignment", "k": 3},
            "alignment as CSV",
            "alignment/alignment.parquet",
            "k == 3",
            ["alignment", "low", "high", "chance"],
        ),
        (
            {"view": "compare"},
            "Removed tokens, the first 300 of 390 as CSV",
            "compare/tiny/other/removed.parquet",
            "index < 300",
            ["token_id"],
        ),
        (
            {"view": "tasks"},
            "tiny loss as CSV",
            "tasks/tiny/loss.parquet",
            "tied_output == 'follow'",
            ["loss", "low", "high", "change"],
        ),
        (
            {"view": "proof"},
            "tiny measures as CSV",
            "edit/tiny/scores.parquet",
            "index >= 0",
            ["before", "value", "change", "low", "high", "limit"],
        ),
    ],
)
def test_a_download_equals_the_stored_table(
    shared_report, whole_study, state, name, path, query, columns
):
    stored = read_table(whole_study / "results" / path).to_pandas().query(query)
    shared_report.go(**state)
    rows = shared_report.records(name)
    for column in columns:
        found = [float(row[column] or "nan") for row in rows]
        assert found == pytest.approx([*stored[column]], rel=1e-4, nan_ok=True), column


def test_the_methods_say_which_study_is_a_demonstration(shared_report):
    text = shared_report.go(view="provenance").inner_text("blockquote")
    subjects = re.findall(r"(\w+ \w+) (?:is|are) a demonstration", text)
    assert subjects == ["That experiment", "That loss", "These concepts"]
    assert "evidence" not in text


def test_latex_tables_show_both_ends_of_each_set_and_each_changes_unit_and_limit(whole_study):
    tables = whole_study / "results/report/tables"
    with (tables / "audits/tiny/terms.csv").open(encoding="utf-8-sig") as file:
        rows = [*csv.DictReader(file)]
    latex = (tables / "audits/tiny/terms.tex").read_text()
    for name in {row["set"] for row in rows}:
        effects = [float(row["effect"]) for row in rows if row["set"] == name]
        assert f"${min(effects):.3f}$" in latex and f"${max(effects):.3f}$" in latex
    proof = (tables / "proofs/tiny/proof.tex").read_text()
    assert "limit" in proof and r"+2.0\%" in proof and "points" in proof


def test_no_file_of_the_report_names_a_folder_of_the_project(whole_study):
    files = contents(whole_study / "results/report")
    assert b"terms.txt" in files["data/index.js"]
    assert [name for name in files if b"client-acme" in files[name]] == []
