"""The targets tasks and layers, and the annotation page, on one project with a tiny model."""

import csv
import json
import shutil
import subprocess
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_rand_score

from browser import Report
from conceptatlas import ConceptAtlasError, open_results
from conceptatlas.annotation.session import Session
from conceptatlas.layers.answers import answer_files, current_answers
from conceptatlas.layers.concepts import labels_by_layer
from projects import COMMAND, planned, run
from tiny_models import demo
from whole import MARKUP, STUDY, TASKS, set_up

LAYER = "tiny, layer 1"


@pytest.fixture
def finished(whole_study):
    return whole_study


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project")


@contextmanager
def serving(folder, port=0):
    command = [COMMAND, "annotate", "--dir", folder, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


def annotator(browser, address, name):
    page = browser.new_page()
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("h2").first).to_have_text("Concept 0")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, folder):
    expect(page.get_by_role("status")).to_have_text("All answers are saved", timeout=20_000)
    return [(at.annotator, at.question, at.value) for at in current_answers(answer_files(folder))]


def test_the_stored_concepts_and_tree_are_scipys(finished):
    results = open_results(finished)
    vectors = np.load(finished / "results/layers/tiny/vectors/unedited/layer-1.npy")
    labels = labels_by_layer(results.layers("tiny", "members"))[1]
    assert adjusted_rand_score(labels, fcluster(ward(vectors), 8, "maxclust")) == 1
    tree = results.layers("tiny", "tree").to_pandas().query("layer == 1").drop(columns="layer")
    assert (
        adjusted_rand_score(
            fcluster(tree.to_numpy(float), 30, "maxclust"), fcluster(ward(vectors), 30, "maxclust")
        )
        == 1
    )
    alignment = results.layers("tiny").to_pandas()
    assert [*alignment][:5] == ["layer", "tagset", "concepts", "aligned", "shuffled"]
    assert {"ngram", "suffix", "casing", "first_word", "pos", "liwc"} < {*alignment.tagset}


def test_an_edit_moves_the_vectors_of_its_tokens_alone(finished):
    folder = finished / "results/layers/tiny/vectors"
    before, after = (
        np.load(folder / at / "layer-0.npy") for at in ("unedited", "first~resample-1")
    )
    words = np.array(open_results(finished).layers("tiny", "occurrences")["word"].to_pylist())
    moved = set(words[(before != after).any(axis=1)])
    assert {"Indian", "Sharma"} <= moved and len(moved) < 30
    communities = open_results(finished).layers("tiny", "communities").to_pandas()
    assert set(communities.edit.dropna()) == {"first/resample-1"}


def test_a_setting_reruns_only_its_own_steps(project):
    set_up(project, tasks=TASKS | {"seeds": 2}, study=STUDY | {"purity": 0.8})
    assert planned(run([COMMAND, "run", "tasks", "layers", "-n"], project)) == {
        *("align_concepts tiny", "score_tasks tiny"),
        *(f"tune_task tiny sst2 {arm} 1" for arm in ("unedited", "midpoint", "random_groups")),
    }


def test_merged_arms_have_a_row_per_community_and_a_slice_says_so(finished, browser):
    results = open_results(finished)
    hierarchy, everyone = results.hierarchy("tiny"), len(results.embeddings("tiny").tokens)
    set_aside = everyone - len(hierarchy.communities) // 2
    expected = (hierarchy.tree.to_pandas().groupby("k").size() + set_aside).to_dict()
    loss = results.tasks("tiny", "loss").to_pandas()
    for _, own in loss.query("arm != 'unedited'").groupby(["arm", "tied_output"]):
        assert dict(zip(own.k, own.rows, strict=True)) == expected
    scores = results.tasks("tiny").to_pandas().query("metric == 'score'")
    assert scores.rows.tolist() == scores.rows_after.tolist() == [everyone, *[expected[4]] * 2]
    assert scores.is_slice.all() and (scores.constant == 0.75).all()
    report = Report(browser, finished / "results/report")
    page = report.open("view=tasks")
    assert "sst2 (slice)" in page.locator("table").last.inner_text()
    assert [float(row[2]) for row in report.download("Download tiny scores")[1:]] == [*scores.value]
    assert (page.locator(".js-plotly-plot").count(), report.complaints) == (2, [])


def test_the_explorer_shows_the_study(finished, browser):
    report = Report(browser, finished / "results/report")
    report.open().get_by_role("link", name="Layers").click()
    page = report.settled()
    assert page.locator(".js-plotly-plot").count() == 2
    assert MARKUP in page.locator("main").inner_text()
    shown = {row[0]: int(row[1]) for row in report.download("Download tiny layer 1 alignment")[1:]}
    stored = open_results(finished).layers("tiny").to_pandas().query("layer == 1")
    assert shown == dict(zip(stored.tagset, stored.aligned, strict=True))
    assert "exact Ward linkage" in report.open("view=provenance").locator("main").inner_text()
    assert report.complaints == []


def test_two_people_annotate_and_their_labels_reach_new_text(project, browser):
    with serving(project) as address:
        first = annotator(browser, address, "one")
        word = first.locator(".cloud button").first
        word.click()
        expect(first.locator("#sentences mark").first).to_have_text(word.inner_text())
        press(first, "y", "2", "l", *"Sem:Thing", "Enter", *"=1+1", "Enter", "Escape")
        assert saved(first, project)[-1] == ("one", "labels", ("sem:thing", "=1+1"))
        second = annotator(browser, address, "two")
        assert second.locator("[aria-pressed=true]").count() == 0
        press(second, "y", "1", "l", *"thi", "Tab", "Enter", "Escape")
        assert saved(second, project)[-1] == ("two", "labels", ("sem:thing",))
        second.get_by_label("Concepts of").select_option("tiny, input communities at k = 4")
        expect(second.locator("h2").first).to_contain_text("Community 0_")
        press(second, "c")
        assert saved(second, project)[-1] == ("two", "meaningful", "cannot judge")
        first.reload()
        expect(first.locator("[aria-pressed=true]")).to_have_text(["yesy", "no2"])
    lines = run([COMMAND, "annotate", "--summary"], project).splitlines()
    assert [line.split()[:5] for line in lines[1:3]] == [
        ["meaningful", "2", "2", "1", "1.000"],
        ["merge", "2", "1", "1", "0.000"],
    ]
    with (project / "annotations/answers.csv").open(encoding="utf-8-sig") as file:
        assert all(row["words"] for row in csv.DictReader(file))

    set_up(project, study=STUDY | {"extend": {"text": demo("corpus").path, "confidence": 0.8}})
    assert planned(run([COMMAND, "run", "layers", "--snakemake-output"], project)) == {
        "gather_labels tiny",
        "extend_labels tiny",
    }
    results = open_results(project)
    labelled = results.layers("tiny", "dataset/words").to_pandas()
    own = results.layers("tiny", "occurrences").to_pandas()
    own["truth"] = labels_by_layer(results.layers("tiny", "members"))[1]
    both = labelled.merge(own, on=["sentence", "position"])
    assert len(both) > 20 and (both.truth == 0).mean() > 0.9
    line = json.loads((project / "results/layers/tiny/dataset/sentences.jsonl").open().readline())
    assert ["=1+1", "sem:thing"] in line["labels"] and len(line["labels"]) == len(line["words"])

    run([COMMAND, "run", "--delete-all-output"], project)
    assert len(current_answers(answer_files(project))) == 7


def test_no_answer_is_lost_when_the_server_is_killed(project, browser):
    with serving(project) as address:
        page = annotator(browser, address, "one")
        press(page, "n", "ArrowRight")
        expect(page.locator("h2").first).to_have_text("Concept 1")
        press(page, "y")
    assert current_answers(answer_files(project))[0].value == "no"
    press(page, "3", "l", *"late", "Enter")
    expect(page.get_by_role("status")).to_contain_text("kept in this browser")
    page.goto("about:blank")
    with serving(project, urlsplit(address).port):
        page.goto(address)
        expect(page.get_by_label("Your name")).to_have_value("one")
        assert [value for *_, value in saved(page, project)] == [
            "no",
            "yes",
            "cannot judge",
            ("late",),
        ]


def test_only_our_own_page_reads_and_writes(project, browser, address):
    answer = {
        "id": "0" * 8,
        "time": 1,
        "annotator": "x",
        "subject": "0" * 32,
        "question": "meaningful",
    }
    body = json.dumps(answer | {"value": "yes"})
    with serving(project) as ours:
        url, key = urlsplit(ours), {"X-Key": ours.partition("=")[2]}

        def status(path, headers, body=None):
            connection = HTTPConnection(url.hostname, url.port)
            connection.request("POST" if body else "GET", path, body, headers)
            return connection.getresponse().status

        for headers in (
            {},
            {"X-Key": "wrong"},
            key | {"Host": "example.test"},
            key | {"Origin": address},
        ):
            assert status("/api/overview", headers) == status("/api/answer", headers, body) == 403
        assert status("/api/overview", key) == 200
        assert status("/../annotations/.key", key) == 404
        assert status("/api/answer", key, json.dumps(answer | {"value": "perhaps"})) == 400
        other_site = browser.new_page()
        other_site.goto(address)
        attempt = "([url, options]) => fetch(url, options).then((at) => at.text(), () => '')"
        for path, options in (
            ("overview", {"headers": key}),
            ("answer", {"method": "POST", "body": body, "headers": key}),
            ("answer", {"method": "POST", "body": body, "mode": "no-cors"}),
        ):
            assert other_site.evaluate(attempt, [f"http://{url.netloc}/api/{path}", options]) == ""
        assert answer_files(project) == []
        assert status("/api/answer", key, body) == 200
    assert (project / "annotations/.key").stat().st_mode & 0o077 == 0


def test_concepts_from_another_corpus_are_not_shown(project):
    assert Session(project).concept(LAYER, "0", "one")["concept"]["words"]
    (project / "more.conll").write_text("Other SYM\nrose VBD\n\n" * 10)
    run([COMMAND, "run", "results/layers/tiny/occurrences.parquet"], project)
    with pytest.raises(ConceptAtlasError, match="run layers"):
        Session(project).concept(LAYER, "0", "one")
