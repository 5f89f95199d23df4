"""Each view opens with the finding that Python words, and its advice can be followed."""

import json
import re
import shutil

import pytest

import conceptatlas as ca
from browser import Report, module
from conceptatlas.explorer.data_files import as_json
from conceptatlas.explorer.vocabulary_data import health_data
from conceptatlas.io.tables import provenance, read_table
from projects import COMMAND, run
from tiny_models import byte_tokenizer, random_network
from whole import OPEN


@pytest.fixture(scope="module")
def report(browser, whole_study):
    opened = Report(browser, whole_study / "results/report")
    opened.open()
    yield opened
    assert opened.complaints == []


def printed_findings(project):
    """Return all that the run's jobs had to say in the terminal."""
    stamps = (json.loads(path.read_text()) for path in project.glob("results/stamps/**/*.json"))
    return "\n".join(line for stamp in stamps for line in stamp.get("findings", []))


def test_the_terminal_the_overview_and_a_view_word_a_finding_alike(report, whole_study):
    overview, printed = report.go(view="overview").inner_text("main"), printed_findings(whole_study)
    results = ca.open_results(whole_study)
    for view in ("alignment", "compare", "proof", "edit", "tasks", "layers"):
        answer = report.go(view=view).inner_text(".answer")
        assert answer in overview and answer in printed, view
        assert not re.search(r"\b0_\d", answer), view
    answer = report.go(view="pair", a="other", b="tiny").inner_text(".answer")
    assert answer in overview and answer in printed
    answer = report.go(view="audit", study="tiny").inner_text(".answer")
    assert answer in overview and answer == " ".join(results.audit("tiny").findings[:2])
    answer = report.go(view="health", study="tiny").inner_text(".answer")
    assert answer in overview and answer == " ".join(results.health("tiny").findings)


def test_a_view_opens_on_the_figures_of_its_finding(report):
    page = report.go(view="tasks")
    before, merged = re.search(r"from ([\d.]+) to ([\d.]+),", page.inner_text(".answer")).groups()
    last = {row["arm"]: float(row["loss"]) for row in report.records("tiny loss as CSV")}
    assert [f"{last[arm]:.2f}" for arm in ("unedited", "midpoint")] == [before, merged]

    report.go(view="layers")
    explained = int(re.search(r"explains (\d+) of", page.inner_text(".answer"))[1])
    assert page.locator(".chart").first.evaluate("(chart) => chart.data[0].y.at(-1)") == explained

    report.go(view="edit")
    sizes = re.search(r"from ([\d.]+) to ([\d.]+) nats", page.inner_text(".answer")).groups()
    bias, damage = page.locator(".chart").evaluate_all("(all) => all.map((chart) => chart.data)")
    assert tuple(f"{trace['x'][0]:.2f}" for trace in bias[:2]) == sizes
    assert damage[1]["text"] == ["resample-1"]


def test_an_edit_says_where_its_model_is_and_marks_its_controls(report, whole_study):
    advice = report.go(view="proof").inner_text(".next")
    folder = re.search(r"results/\S+model", advice)[0]
    assert (whole_study / folder / "tokenizer.json").is_file() and "tokenizer" in advice
    methods = report.records("tiny methods as CSV")
    assert {"equalise", "baseline: midpoint", "control: noise"} <= {row["edit"] for row in methods}
    assert all(bool(row["worst loss"]) == (float(row["cost"] or 0) > 0) for row in methods)
    report.page.locator(".measures").get_by_role("button", name="Show all").click()
    shown = report.page.locator(".measures td:first-child").all_inner_texts()
    arms = read_table(whole_study / "results/edit/tiny/scores.parquet")["arm"].to_pylist()
    assert [title.startswith("control: ") for title in shown] == [arm != "edit" for arm in arms]
    folder = re.search(r"results/\S+resample-1", report.go(view="edit").inner_text(".next"))[0]
    assert (whole_study / folder / "tokenizer.json").is_file()


def test_an_audit_ranks_each_kind_of_concept_and_shows_the_terms_on_the_map(report, whole_study):
    audit = ca.open_results(whole_study).audit("tiny")
    page = report.go(view="audit", study="tiny")
    asked, screened = (report.records(f"tiny concepts, {by} as") for by in ("user", "scale"))
    assert [row["set"] for row in asked] == ["terms"]
    ranked = audit.summary.to_pandas().dropna(subset="community").sort_values("spread")
    assert [row["set"] for row in screened] == [*ranked.set[::-1]]
    names = ca.open_results(whole_study).evaluation("tiny").community_names["name"].to_pylist()
    assert {*page.locator("[data-name='tiny screen'] td a").all_inner_texts()} <= {*names}

    report.go(view="audit", study="tiny", set=screened[0]["set"])
    page.get_by_role("link", name="terms on the map").click()
    report.settled()
    terms = audit.terms.to_pandas().set_index("set").term[screened[0]["set"]]
    assert {row["text"] for row in report.records("tiny selection as CSV")} == {*terms}


def test_health_says_whether_a_broken_token_matters(browser, whole_study):
    report = Report(browser, whole_study / "results/report")  # this test changes the page's data
    report.open()
    tokenizer = byte_tokenizer([])
    network = random_network(tokenizer, "LlamaForCausalLM", bos_token_id=None, eos_token_id=None)
    broken = tokenizer.encode("\x01\t", add_special_tokens=False)
    network.get_input_embeddings().weight.data[broken] = 0

    def show(corpus):
        health = ca.check_vocabulary(network, tokenizer=tokenizer, corpus=corpus, verify=False)
        replace = f"""(json) => {module("loading")}.then(async ({{ loadData }}) => {{
            (await loadData("index")).health = [JSON.parse(json)];
        }})"""
        report.go(view="overview").evaluate(replace, as_json(health_data("tiny", health, False)))
        page = report.go(view="health")
        return page.inner_text(".answer"), page.inner_text(".next"), report.records("suspects")

    answer, advice, rows = show(None)
    assert answer.startswith("Ordinary text can hold broken tokens: tab.")
    assert "No corpus was counted" in answer and "health.corpus" in advice
    assert int(rows[0]["id"]) == broken[1] and "uses in your corpus" not in rows[0]
    answer, advice, rows = show(["a\x01b\x01"])
    assert answer.startswith("The corpus uses broken tokens") and "health.repair" in advice
    assert [(int(row["id"]), row["uses in your corpus"]) for row in rows[:2]] == [
        (broken[0], "2"),
        (broken[1], "0"),
    ]


def test_the_lines_that_the_page_hands_out_run(report, whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    # Only the number of passes is added, to keep the test short.
    sections = [report.go(view="audit", study="tiny").inner_text("pre") + "  passes: 2\n"]
    page = report.go(view="model", model="tiny", words="river\nbank\nindian")
    for stage in ("audit", "debias"):
        page.get_by_label("Add to the end").select_option(stage)
        sections.append(page.inner_text("#selection pre"))
    with (project / "config.yaml").open("a") as config:
        config.write("".join(sections))
    edit, audit, experiment = (re.search(r"selection-\w+", lines)[0] for lines in sections)
    targets = [
        f"results/edit/{edit}/scores.parquet",
        f"results/audit/{audit}/terms.parquet",
        f"results/debias/{experiment}/tokens.parquet",
    ]
    run([COMMAND, "run", *targets], project)
    proof, audited, chosen = (read_table(project / target) for target in targets)
    assert (
        {*audited["term"].to_pylist()}
        == {*chosen["token"].to_pylist()}
        == {"river", "bank", "indian"}
    )
    # The edit mends the audited output, in the audit's own sentences.
    facts, found = provenance(proof), ca.open_results(project).audit("tiny").summary
    assert (facts["output"], facts["settings"]["templates"]) == (found["output"][0].as_py(), OPEN)
