"""The targets tasks and layers, on one project with a tiny model."""

import shutil

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, ward
from sklearn.metrics import adjusted_rand_score

from browser import Report
from conceptatlas import open_results
from conceptatlas.layers.concepts import labels_by_layer
from projects import COMMAND, planned, run
from whole import MARKUP, STUDY, TASKS, set_up


@pytest.fixture
def finished(whole_study):
    return whole_study


@pytest.fixture
def project(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "project")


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
        *("explain_layers tiny", "score_tasks tiny"),
        *(f"tune_task tiny sst2 {arm} 1" for arm in ("unedited", "midpoint", "random_groups")),
    }


@pytest.mark.slow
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
