"""Evaluating, looking up, ranking and plotting from Python."""

import logging

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

import conceptatlas as ca
from conceptatlas.evaluation.category_scores import separation
from conceptatlas.evaluation.pooling import Pooler
from projects import NO_REFERENCES
from samples import brute_force, clustered, words
from whole import AUDIT

CATEGORIES = {name: words(300)[at::6][:20] for at, name in enumerate("abc")}


@pytest.fixture(scope="module")
def model():
    return ca.load_embeddings(clustered(300, spread=0.3), tokens=words(300))


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def test_the_functions_give_the_tables_of_the_workflow(whole_study):
    results, own = ca.open_results(whole_study), whole_study / "own.csv"
    embeddings, stored = results.embeddings("tiny"), results.evaluation("tiny")
    found = ca.evaluate(
        embeddings, hierarchy=results.hierarchy("tiny"), categories=own, runs=2, **NO_REFERENCES
    )
    tables = ("precision", "stability", "community_names", "flags", "confidence", "core_precision")
    for name in (*tables, "terms"):
        assert getattr(found, name).to_pydict() == getattr(stored, name).to_pydict(), name
    models = {name: results.embeddings(name) for name in results.models}
    assert ca.rank_models(models, categories=own).to_pydict() == results.ranking().to_pydict()


def test_the_hierarchy_of_another_model_is_refused(model):
    with pytest.raises(ca.ConceptAtlasError, match="other embeddings"):
        ca.evaluate(
            model, hierarchy=ca.find_hierarchy(clustered(300, seed=1), k=6), **NO_REFERENCES
        )


def test_neighbours_are_those_of_brute_force(model):
    found = ca.neighbours(model, "w7", count=5)
    assert found["token_id"].to_pylist() == brute_force(model.vectors, 5)[0][7].tolist()
    cosines = unit(model.vectors) @ unit(unit(model.vectors[[7, 13]]).mean(axis=0))
    cosines[[7, 13]] = -1
    pooled = ca.neighbours(model, "w7 w13", count=5)
    assert pooled["token_id"].to_pylist() == np.argsort(-cosines)[:5].tolist()
    assert pooled["similarity"][0].as_py() == pytest.approx(cosines.max(), abs=1e-5)
    with pytest.raises(ca.ConceptAtlasError, match="Tokens spelt like it"):
        ca.neighbours(model, "w7x")


@pytest.mark.parametrize(
    "tokens, term, pieces",
    [
        (["hum", "##ming", "##bird", "##m", "-", "new"], "Hummingbird", [0, 1, 2]),
        (["hum", "##ming", "##bird", "##m", "-", "new"], "new hum-hum", [5, 0, 4, 0]),
        (["hum", "##ming", "##bird", "##m", "-", "new"], "humbug", []),
        (["▁a", "b", "c", "bc", "▁ab", "d", "cd"], "abc", [0, 3]),
        (["new_york", "new", "york"], "New York", [0]),
    ],
)
def test_a_term_is_cut_into_the_vocabularys_pieces(tokens, term, pieces):
    style = "wordpiece" if "##m" in tokens else "sentencepiece" if "▁a" in tokens else None
    model = ca.load_embeddings(clustered(len(tokens)), tokens=tokens, token_style=style)
    assert Pooler(model).pieces(term) == pieces


def test_a_pooled_term_is_counted_and_placed_with_its_category(model):
    categories = CATEGORIES | {"a": [*CATEGORIES["a"], "w6 w12", "absent"]}
    found = ca.evaluate(
        model, hierarchy=ca.find_hierarchy(model, k=20), categories=categories, **NO_REFERENCES
    )
    assert "60 in one token, 1 pooled from pieces, and 1 without a vector" in repr(found)
    terms = found.terms.to_pandas().set_index("term")
    assert terms.community["w6 w12"] == terms.community["w6"] == ca.community(found, "w6 w12").path
    assert ca.community(found, "w6").evidence["label"].to_pylist()[0] == "a"


def test_the_model_that_holds_the_categories_ranks_first_on_the_shared_terms(model):
    noise = np.random.default_rng(0).normal(size=(290, 32))
    models = {"noise": ca.load_embeddings(noise, tokens=words(300)[10:]), "planted": model}
    categories = CATEGORIES | {"a": [*CATEGORIES["a"], "w12 w18"]}
    table = ca.rank_models(models, categories=categories).to_pandas()
    best, worst = table.query("category == 'a'").itertuples()
    assert (best.model, best.terms, best.pooled, best.terms_single) == ("planted", 19, 1, 18)
    assert (best.coverage, worst.coverage) == (1, 19 / 21)
    assert worst.low < worst.chance < worst.high < best.low <= best.score <= best.high
    alone = ca.rank_models(model, categories={"a": CATEGORIES["a"]})
    assert alone["score"][0].as_py() > 0.8


def test_the_score_is_the_area_under_the_curve():
    members, outsiders = np.split(unit(np.random.default_rng(0).normal(size=(40, 5)) + 0.3), [10])
    areas = []
    for left_out in range(10):
        scores = np.r_[members[[left_out]], outsiders] @ np.delete(members, left_out, 0).mean(0)
        areas.append(roc_auc_score([1] + [0] * 30, scores))
    assert separation(members, outsiders)["score"] == pytest.approx(np.mean(areas))


@pytest.mark.parametrize("size, shift", [(5, 0), (20, 0), (5, 2), (20, 2), (40, 4)])
def test_its_interval_covers_the_truth(size, shift):
    random, centre = np.random.default_rng(0), shift * np.eye(16)[0]
    draws = [
        separation(
            unit(random.normal(size=(size, 16)) + centre), unit(random.normal(size=(60, 16)))
        )
        for _ in range(400)
    ]
    truth = np.mean([row["score"] for row in draws])
    assert np.mean([row["low"] <= truth <= row["high"] for row in draws]) > 0.92


@pytest.mark.slow
def test_every_kind_of_result_has_a_figure_that_a_notebook_shows(whole_study):
    results = ca.open_results(whole_study)
    evaluation, embeddings = results.evaluation("tiny"), results.embeddings("tiny")
    options = {key: AUDIT[key] for key in ("terms", "templates", "contrast")}
    edited = ca.edit(whole_study / "tiny", **options, passes=2)
    for result, *kind in [
        [embeddings],
        [results.hierarchy("tiny")],
        *([evaluation, kind] for kind in ("tree", "names", "number_order", "cores")),
        [ca.community(evaluation, "river")],
        [ca.neighbours(embeddings, "river")],
        [results.pair("tiny", "other")],
        [results.health("tiny")],
        [results.compare("tiny", "other")],
        [results.audit("tiny")],
        [results.ranking()],
        [edited],
        [edited, "cut_and_cost"],
    ]:
        assert isinstance(figure := ca.plot(result, *kind), Figure) and figure.axes
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ca.ConceptAtlasError, match="Choose one of"):
        ca.plot(evaluation, "map")


def test_a_long_call_shows_its_steps_and_leaves_logging_as_it_was(
    model, monkeypatch, capsys, caplog
):
    monkeypatch.setattr("conceptatlas.api.progress._SECONDS_UNSEEN", 0)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    ca.find_hierarchy(model, k=6)
    assert "find_hierarchy [00:00]" in capsys.readouterr().err
    logger = logging.getLogger("conceptatlas")
    assert (caplog.records, logger.handlers, logger.level, logger.propagate) == ([], [], 0, True)
