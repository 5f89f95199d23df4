from collections import Counter
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from conceptatlas.datasets.liwc import Dictionary
from conceptatlas.layers.concepts import by_layer, concept_rows
from conceptatlas.layers.following import follow, with_changes
from conceptatlas.layers.purity import align_concepts, cover
from conceptatlas.layers.settings import PuritySettings
from conceptatlas.layers.tagsets import all_tagsets
from subjects import reference, subject

GROUPS = [
    ("walking talking seeing going doing being moving eating sitting dog", "VBG " * 9 + "NN"),
    ("Rome Oslo Kyiv Lima Bern", "NNP " * 5),
    ("ran sat go be met", "VBD VBD VB VB VBD"),
    ("of two red we up", "IN CD JJ PRP RP"),
]


@pytest.fixture(scope="module")
def aligned():
    words, tags = ([at for group in GROUPS for at in group[side].split()] for side in (0, 1))
    labels = np.repeat(range(4), [10, 5, 5, 5])
    occurrences = pa.table({"position": np.int64(labels != 1), "word": words, "tag_pos": tags})
    words = np.array(words, object)
    wordnet = reference({"noun.location": GROUPS[1][0].split()}, facet="category")
    return align_concepts(
        by_layer({3: concept_rows(labels, np.arange(4), words, words)}),
        by_layer({3: pa.table({"concept": labels})}),
        all_tagsets(occurrences, wordnet, Dictionary({"walk*": {"motion"}})),
        PuritySettings(),
    )


def test_nine_of_ten_align(aligned):
    assert {(at["concept"], at["tagset"], at["tag"]) for at in aligned["matches"].to_pylist()} == {
        *((0, "ngram", "ing"), (0, "pos", "VBG"), (1, "pos", "NNP"), (1, "casing", "title")),
        *((1, "first_word", "first"), (1, "wordnet", "noun.location")),
    }
    rows = {row["tagset"]: row for row in aligned["alignment"].to_pylist()}
    assert [rows[at]["aligned"] for at in ("pos", "liwc", "any", "combination")] == [2, 0, 2, 1]
    assert (rows["pos"]["concepts"], rows["pos"]["shuffled"], rows["pos"]["layer"]) == (4, 0, 3)


def test_a_combination_explains_what_no_single_tag_does(aligned):
    assert [(at["status"], at["tags"]) for at in aligned["explanations"].to_pylist()] == [
        ("aligned", ["VBG"]),
        ("aligned", ["NNP"]),
        ("combination", ["VBD", "VB"]),
        ("unexplained", []),
    ]


def test_tags_that_most_words_carry_are_no_combination():
    labels, words = np.arange(40) // 4, np.array(list("abcd") * 10, object)
    occurrences = pa.table({"position": [1] * 40, "word": words, "tag_chunk": ["B", "I"] * 20})
    concepts = by_layer({0: concept_rows(labels, np.arange(10), words, words)})
    members = by_layer({0: pa.table({"concept": labels})})
    found = align_concepts(concepts, members, all_tagsets(occurrences), PuritySettings())
    assert set(found["explanations"]["status"].to_pylist()) == {"unexplained"}


def test_a_suffix_needs_a_stem():
    table = pa.table({"position": [1, 1], "word": ["Walking", "king"]})
    tags, carried = all_tagsets(table)["suffix"]
    assert (tags, carried.toarray().tolist()) == (["-ing"], [[1], [0]])


@given(st.integers(0, 10**6), st.floats(0, 0.6))
def test_a_cover_is_the_greedy_one(seed, density):
    random = np.random.default_rng(seed)
    carried, labels = random.random((40, 6)) < density, random.permutation(40) % 7
    found = cover(labels, csr_array(carried.astype(np.int32)), 3)
    for concept in range(7):
        left = own = carried[labels == concept]
        for step in range(3):
            left = left[~left[:, left.sum(axis=0).argmax()]]
            assert found.shares[step, concept] == pytest.approx(1 - len(left) / len(own))


def test_the_four_fates():
    model = subject(list("abcdefgh"), [0, 0, 2, 2, 4, 4, 6, 6])
    tokens = np.array([*np.repeat(range(8), 2), *[-1] * 12])
    concepts = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 1, 1, *[1] * 6, *[4] * 6])
    rows = follow(model.partitions, tokens, {5: concepts}).to_pydict()
    assert rows["fate"] == ["together", "merged", "split", "scattered"]
    assert (rows["together"], rows["parts"]) == ([1, 1, 0, 0], [1, 1, 2, 2])
    assert rows["own_share"] == pytest.approx([1, 1 / 3, 1, (1 / 4 + 1 / 6) / 2])


@given(st.integers(0, 10**6))
def test_staying_together_is_a_count_of_pairs(seed):
    random = np.random.default_rng(seed)
    levels = np.arange(12) // 6 * 6, np.arange(12) // 3 * 3
    partitions = subject([f"w{at}" for at in range(12)], *levels).partitions
    tokens, (before, after) = random.integers(-1, 12, 60), random.integers(0, 5, (2, 60))
    edited = follow(partitions, tokens, {0: after}, "an edit", np.array([0]))
    table = with_changes(follow(partitions, tokens, {0: before}), [edited])
    paths = partitions.hierarchy.tree["community"].to_pylist()

    def together(own, concepts):
        pairs = combinations(np.flatnonzero(np.isin(tokens, own)), 2)
        return np.mean([concepts[a] == concepts[b] for a, b in pairs if tokens[a] != tokens[b]])

    for row in table.to_pylist():
        own, concepts = (
            partitions.tokens_of(paths.index(row["community"])),
            after if row["edit"] else before,
        )
        assert row["together"] == pytest.approx(together(own, concepts))
        assert row["chance"] == pytest.approx(together(range(12), concepts))
        if row["edit"]:
            assert row["together_change"] == pytest.approx(row["together"] - together(own, before))
            seen = Counter(tokens[np.isin(tokens, own)])
            assert row["edited_share"] == seen[0] / seen.total()


def test_a_corpus_without_any_community_gives_no_rows():
    partitions = subject(list("abcd")).partitions
    assert len(follow(partitions, np.array([-1, -1]), {0: np.array([0, 1])})) == 0
