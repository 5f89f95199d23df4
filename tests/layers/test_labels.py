import sqlite3
import uuid
from itertools import count
from types import SimpleNamespace

import krippendorff
import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from conceptatlas import ConceptAtlasError
from conceptatlas.layers import answers as store
from conceptatlas.layers.agreement import agreement
from conceptatlas.layers.concepts import by_layer, members_key
from conceptatlas.layers.extension import Classifier, labelled_words
from conceptatlas.layers.labelled import label_hierarchy, label_table
from conceptatlas.layers.neurons import probe_neurons
from conceptatlas.layers.probe_targets import probe_target
from conceptatlas.layers.settings import Probe

A, B, C = (members_key([at]) for at in "abc")
CLOCK = count()


def answer(annotator, subject, question, value, sibling=None):
    about = {"annotator": annotator, "subject": subject, "sibling": sibling, "question": question}
    return store.Answer.parse(
        about | {"id": str(uuid.uuid4()), "time": next(CLOCK), "value": value}
    )


def test_the_latest_answer_counts_across_files_and_none_is_deleted(tmp_path):
    ours, theirs = (tmp_path / "annotations" / name for name in ("a.sqlite", "b.sqlite"))
    first, second = answer("one", A, "merge", "yes", B), answer("One ", B, "merge", "no", A)
    for path, given_answer in ((theirs, first), (ours, second), (ours, second), (ours, first)):
        store.save(path, given_answer, [(A, "somewhere", ["a"])])
    assert store.current_answers(store.answer_files(tmp_path)) == [second]
    assert sqlite3.connect(ours).execute("SELECT count(*) FROM answers").fetchone() == (2,)
    assert store.stored_subjects([ours]) == {A: ("somewhere", ["a"])}


def test_a_damaged_or_newer_file_is_named_and_left_alone(tmp_path):
    damaged, newer = tmp_path / "a.sqlite", tmp_path / "b.sqlite"
    damaged.write_text("not a database" * 20)
    sqlite3.connect(newer).execute("PRAGMA user_version = 99")
    for path, message in ((damaged, "a.sqlite cannot be used"), (newer, "Upgrade")):
        before = path.read_bytes()
        with pytest.raises(ConceptAtlasError, match=message):
            store.save(path, answer("one", A, "meaningful", "yes"))
        assert path.read_bytes() == before


@given(st.integers(0, 10**6))
def test_alpha_is_krippendorffs(seed):
    table = np.random.default_rng(seed).integers(-1, 3, (3, 20))
    answers = [
        answer(f"person {person}", members_key([str(unit)]), "meaningful", store.CHOICES[value])
        for (person, unit), value in np.ndenumerate(table)
        if value >= 0
    ]
    expected = krippendorff.alpha(
        np.where(table < 0, np.nan, table), level_of_measurement="nominal"
    )
    assert agreement(answers)[0]["alpha"] == pytest.approx(expected)


def test_labels_agree_in_part_where_their_upper_levels_do():
    answers = [
        answer("one", A, "labels", ["Sem : Person"]),
        answer("two", A, "labels", ["sem:place"]),
    ]
    assert agreement(answers)[2]["agreement"] == pytest.approx(1 / 3)


def test_a_label_follows_the_members_and_not_the_number():
    answers = [
        answer("one", A, "labels", ["sem:person"]),
        answer("two", A, "labels", ["sem:person", "lex:title"]),
        answer("one", B, "labels", ["noise"]),
        answer("two", B, "meaningful", "no"),
    ]
    concepts = by_layer({4: pa.table({"concept": [0, 1, 2], "members_hash": [C, B, A]})})
    rows = label_table(concepts, answers).select(["concept", "label", "labelled_by"]).to_pylist()
    assert [[*row.values()] for row in rows] == [
        [2, "lex:title", ["two"]],
        [2, "sem:person", ["one", "two"]],
    ]


def occurrences(size):
    numbers = np.arange(size)
    return pa.table(
        {"sentence": numbers // 3, "position": numbers % 3, "word": (numbers % 200).astype(str)}
    )


def test_only_sure_words_of_labelled_concepts_are_labelled():
    random, concepts = np.random.default_rng(0), np.arange(1500) % 4
    vectors = np.float32(8 * np.eye(4)[concepts] + random.normal(0, 0.5, (1500, 4)))
    classifier = Classifier(vectors, concepts, occurrences(1500), {0: ["a:b"], 1: ["a:c"]}, 0.97, 0)
    new = np.float32([[0, 8, 0, 0], [4, 4, 0, 0], [0, 0, 8, 0], [8, 0, 0, 0]])
    batch = SimpleNamespace(rows=np.array([3, 2, 1, 0]), vectors={2: new})
    words = labelled_words({2: classifier}, [batch], occurrences(4))
    assert words.select(["word", "labels"]).to_pydict() == {
        "word": ["0", "3"],
        "labels": [["a:b"], ["a:c"]],
    }
    quality = next(classifier.quality())
    assert (
        quality["precision"] == 1 and quality["coverage"] > 0.95 and 120 < quality["held_out"] < 180
    )
    labels = pa.table({"layer": [2, 2], "concept": [0, 1], "label": ["a:b", "a:c"]})
    assert [[*row.values()] for row in label_hierarchy(labels, words).to_pylist()] == [
        *(["a", None, 2, 2], ["a:b", "a", 1, 1], ["a:c", "a", 1, 1])
    ]


def test_held_out_scores_expose_concepts_that_are_only_memorised():
    vectors = np.random.default_rng(0).normal(size=(300, 400)).astype(np.float32)
    labels = {0: ["a"], 1: ["b"]}
    quality = next(
        Classifier(vectors, np.arange(300) % 2, occurrences(300), labels, 0.6, 0).quality()
    )
    assert quality["precision"] < 0.7


@pytest.mark.parametrize("planted", [[7], [3, 11, 19, 25]])
def test_a_probe_finds_the_planted_neurons_and_fails_its_control(planted):
    values = np.random.default_rng(0).normal(size=(3000, 60)).astype(np.float32)
    target = values[:, 30:][:, planted].sum(axis=1) > 0
    vectors = {0: values[:, :30], 6: values[:, 30:]}
    counts, ranking = probe_neurons(
        Probe(name="it", words=["x"], seeds=2), target, vectors, occurrences(3000)
    )
    best = ranking.slice(0, len(planted)).to_pydict()
    assert (sorted(best["neuron"]), set(best["layer"])) == (planted, {6})
    for row in counts.to_pylist():
        assert row["neurons"] == len(planted)
        assert row["accuracy"] > 0.95 > 0.6 > row["control"]


def test_a_probes_conditions_all_hold():
    table = pa.table(
        {"word": ["Ali", "ali", "Rome", "Ann"], "tag_ner": ["B-PER", None, "B-LOC", "I-PER"]}
    )
    members = by_layer({1: pa.table({"concept": [0, 0, 1, 2]})})
    labels = pa.table({"layer": [1, 1], "concept": [1, 2], "label": ["sem:place", "semantic"]})

    def chosen(**conditions):
        return np.flatnonzero(probe_target(Probe(**conditions), table, members, labels)).tolist()

    assert [chosen(tag="ner:PER"), chosen(tag="ner:PER", words=["ALI"]), chosen(label="SEM")] == [
        [0, 3],
        [0],
        [2],
    ]
    for wrong, message in (
        ({"tag": "pos:NN"}, "It has: ner"),
        ({"label": "sem:plaec"}, "mean 'sem:place'"),
    ):
        with pytest.raises(ConceptAtlasError, match=message):
            chosen(**wrong)
