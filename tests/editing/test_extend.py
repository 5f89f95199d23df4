"""Editing the whole concept of some terms, judged by plain transformers on other members."""

from unittest.mock import patch

import numpy as np
import pytest
from transformers import AutoModel, AutoTokenizer

import conceptatlas as ca
import shortcut_model as planted
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.cli import main
from conceptatlas.editing import goals
from conceptatlas.editing.roles import FITTED, HELD_BACK, LEFT_OUT, LISTED, words_with
from conceptatlas.editing.settings import EditOptions
from conceptatlas.io.tables import provenance
from tiny_models import score

pytestmark = pytest.mark.usefixtures("few_other_words")

TERMS = planted.EDIT["terms"]
REVERSED = [row for row in planted.examples(600, planted.UNSEEN, 0, seed=2) if "said" in row[0]]
PLAIN = [(text.partition(" said ")[2], label) for text, label in REVERSED]


@pytest.fixture(scope="module", autouse=True)
def few_split_words():
    with patch("conceptatlas.editing.members.common_words", lambda count, language: ["annabella"]):
        yield


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return planted.write_model(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "texts.csv"
    return planted.EDIT | {"texts": planted.write_texts(path, planted.examples(800, seed=1))}


@pytest.fixture(scope="module")
def fitted(model, options):
    """The edit, and every text that its fit ran."""
    seen, parts = [], goals.Ignoring._parts

    def spy(goal, prompts: Prompts, pairs):
        seen.extend(f"{template} {term}" for template, term in pairs)
        return parts(goal, prompts, pairs)

    with patch.object(goals.Ignoring, "_parts", spy):
        return ca.edit(model, **options, exclude=["samantha"]), seen


@pytest.fixture(scope="module")
def saved(fitted, tmp_path_factory):
    return fitted[0].save(tmp_path_factory.mktemp("saved"))


def test_the_shortcut_is_gone_for_members_that_were_never_listed(model, fitted, saved):
    rows = [row for row in REVERSED if "Samantha" not in row[0]]
    without, before = planted.accuracy(model, PLAIN), planted.accuracy(model, rows)
    assert without - before > 0.4
    assert (planted.accuracy(saved, rows) - before) / (without - before) > 0.9
    assert fitted[0].passed and fitted[0].outcome == "as good as deleting the words"


def test_editing_the_listed_terms_alone_leaves_the_shortcut(model, options, tmp_path):
    edited = ca.edit(model, **options | {"extend": False, "passes": 9})
    assert planted.accuracy(edited.save(tmp_path), REVERSED) == planted.accuracy(model, REVERSED)


def test_other_words_and_excluded_members_keep_their_outputs_exactly(model, fitted, saved):
    assert {"Samantha", "Kettle"} <= {*words_with(fitted[0].members, LEFT_OUT)}
    texts = [text for text, _ in PLAIN[:50]] + ["the kettle was fine.", "Samantha said one."]
    assert np.array_equal(planted.chances(saved, texts), planted.chances(model, texts))


def test_the_members_are_the_names_and_no_fit_sees_those_that_judge(fitted):
    edited, seen = fitted
    names = {*planted.MEN, *planted.WOMEN, planted.SPLIT_NAME} - {"Samantha"}
    assert {*words_with(edited.members, LISTED, FITTED, HELD_BACK)} == names
    held_back = {*words_with(edited.members, HELD_BACK)}
    assert seen and held_back.isdisjoint(" ".join(seen).split())
    assert {*edited.terms["term"].to_pylist()} == held_back and len(held_back) > 5


def test_the_controls_are_deleting_and_the_listed_terms_alone(fitted):
    edited = fitted[0]
    assert {*edited.scores["arm"].to_pylist()} == {"edit", "deleting", "listed"}
    assert score(edited, "dependence on the concept", "map", "listed")["change"] == 0
    balanced = score(edited, "balanced accuracy with other members", "map", "deleting")
    assert balanced["low"] > 0


def test_the_change_is_one_map_of_low_rank(model, options, saved):
    with patch("conceptatlas.editing.methods.map._RANK", 3):
        edited = ca.edit(model, **options | {"passes": 4})
    patches = edited.patches.to_pandas().query("arm == 'edit'")
    table = AutoModel.from_pretrained(model).get_input_embeddings().weight.detach().numpy()
    old = patches[patches.token_id < len(table)]
    assert np.linalg.matrix_rank(np.stack(old.vector) - table[old.token_id], tol=1e-4) == 3 + 1
    assert len(AutoTokenizer.from_pretrained(saved).tokenize(planted.SPLIT_NAME)) == 1


def test_without_texts_the_members_are_equalised(model):
    edited = ca.edit(model, terms=TERMS, extend=True, passes=60, rate=0.1, strength=1)
    assert score(edited, "spread", "map")["high"] < -0.6
    assert "held back from the fit" in edited.verdict


def test_a_row_of_shortcuts_or_a_community_stands_for_the_terms(model, options):
    suspects = ca.find_shortcuts(model, options["texts"]).suspects
    row = next(row for row in suspects.to_pylist() if row["label"] == "bad")
    for given in ({"terms": row}, {"terms": row["community"]}, {"community": row["community"]}):
        members = {*words_with(ca.find_members(model, **given), LISTED, FITTED, HELD_BACK)}
        assert {*map(str.title, members)} >= {*planted.MEN} and "Kettle" not in members
    both = EditOptions.parse({"terms": suspects, "extend": True})
    assert {*both.terms} == {*planted.SEEN[0], *planted.SEEN[1]} and both.method == "map"


def test_a_concept_that_no_list_knows_is_found_by_nearness(model):
    members = ca.find_members(model, terms=planted.PRAISE[:5])
    found = {*words_with(members, FITTED, HELD_BACK)}
    assert provenance(members)["kind"] is None and len(found) > 1 and found <= {*planted.PRAISE}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"terms": ["Mary", "Albania", "red", "awful"]}, "share no community"),
        ({"terms": planted.COUNTRIES}, "has 0 other members"),
        ({"community": "0_99"}, "no community '0_99'"),
        ({"community": "0_1@" + "0" * 16}, "other members than when you chose it"),
        ({"community": 17}, "in quotes"),
        ({"terms": TERMS, "community": "0_1"}, "not stand beside"),
        ({"terms": TERMS, "texts": ["Mary said one."] * 50}, "Only 1 of the texts"),
        ({"terms": TERMS, "exclude": ["Amy"], "extend": False}, "Add 'extend'"),
        ({"terms": {"a": planted.MEN, "b": planted.WOMEN}, "between": "groups"}, "in no group"),
        ({"terms": TERMS, "templates": "moderation", "label": "bad"}, "only {term}"),
    ],
)
def test_what_cannot_be_extended_is_refused(model, given, message):
    with pytest.raises(ca.ConceptAtlasError, match=message):
        ca.edit(model, **{"extend": True} | given)


def test_the_command_lists_the_members_and_saves_nothing(model, tmp_path, capsys):
    command = ["edit", str(model), "--terms", *TERMS, "--extend", "--exclude", "Amy"]
    assert main([*command, "--list-members", "--out", str(tmp_path / "out")]) == 0
    words = {line.split("\t")[0] for line in capsys.readouterr().out.splitlines()}
    assert "Emma" in words and "Amy" not in words and not (tmp_path / "out").exists()


@pytest.mark.parametrize("head", ["masked", "causal", "tagger", "headless"])
def test_other_kinds_of_model_take_the_same_path(audited, head):
    terms = [str(year) for year in range(1980, 1990)]
    query = {"query": "a good year", "templates": [f"{{term}} is {word}." for word in "ab"]}
    with patch("conceptatlas.editing.members._gathering", everything):
        edited = ca.edit(
            audited(head), terms=terms, extend=True, passes=2, **query if head == "headless" else {}
        )
    assert {*edited.terms["term"].to_pylist()} < {str(year) for year in range(1990, 2000)}
    assert edited.patches["distance"][0].as_py() > 0


def everything(partitions, of_terms):
    """A random model has no concepts, so all of its tokens count as the terms' communities."""
    return np.arange(len(partitions.sizes)), len(of_terms)
