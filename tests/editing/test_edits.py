import re

import numpy as np
import pyarrow.compute as pc
import pytest
import torch
from concept_erasure import LeaceEraser

from conceptatlas import ConceptAtlasError, find_hierarchy, load_embeddings
from conceptatlas.debias.selection import choose_tokens
from conceptatlas.debias.settings import Group
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import provenance
from samples import clustered, words
from subjects import by_path, reference, scored, subject

ROWS = np.arange(1200)
VECTORS = clustered(1200, groups=12)
TOKENS = words(1200)
MODEL = subject(TOKENS, ROWS % 12, ROWS % 24, vectors=VECTORS)
COUNTRIES = {"India": TOKENS[::12], "Trinidad and Tobago": TOKENS[1::12], "Peru": TOKENS[:30]}


def choose(*groups):
    precision = scored(MODEL, reference(COUNTRIES, "names", "country"))
    return choose_tokens(
        MODEL, "m", [Group.parse({"words": "w0"} | at) for at in groups], precision
    )


def ids(*groups):
    return choose(*groups)["token_id"].to_pylist()


def patches(method, strength=1, groups=("w0",), **options):
    chosen = choose(*({"words": word, "seed_words": word} for word in groups))
    return Patches(make_patches(MODEL, chosen, Edit(method, strength), MethodOptions(**options)))


def test_paths_seed_words_and_labels_choose_the_same_tokens():
    cited = "0_0@" + by_path(MODEL.hierarchy.tree)["0_0"]["members_hash"]
    for way in ({"communities": cited}, {"seed_words": "W12"}, {"labels": "names of India"}):
        assert ids(way) == list(range(0, 1200, 12))
    assert ids({"seed_words": "w0", "k": 49}) == list(range(0, 1200, 24))
    assert len(ids({"labels": "names of Trinidad and Tobago, and india"})) == 200


def test_single_tokens_are_added_and_left_out_and_the_first_group_keeps_a_token():
    first = {"seed_words": "w0", "add": "w5", "leave_out": ["w12"]}
    rows = choose(first, {"words": "w5", "seed_words": "w5"}).to_pylist()
    assert [(row["token"], row["group"]) for row in rows[:4]] == [
        ("w0", "w0"),
        ("w5", "w0"),
        ("w17", "w5"),
        ("w24", "w0"),
    ]
    assert (rows[1]["reason"], rows[0]["reason"][:4]) == ("added", "0_0@")


def test_benchmark_words_and_labels_that_the_edit_misses_are_warned_of():
    chosen = choose({"words": ["w0", "w1", "Sri Lankan"], "labels": "names of India and Pakistan"})
    label, unedited, split = provenance(chosen)["warnings"]
    assert "gives a token the label 'Pakistan'" in label
    assert "'w1' is not among the edited tokens" in unedited
    assert "'Sri Lankan' is not a single token" in split


@pytest.mark.parametrize(
    ("group", "message"),
    [
        ({"communities": "0_0@" + "0" * 16}, "but m has 0_0@"),
        ({"communities": "0_99"}, "has no such community"),
        ({"communities": [3]}, "Write '0_3' in quotes"),
        ({"seed_words": "w99999"}, "not a single token of m. Tokens spelt like it: w999"),
        ({"labels": "names of Peru"}, "No community at k = 50 is significant for 'Peru'"),
        ({"labels": "Indai"}, "Did you mean 'India'?"),
        ({"add": "w1", "leave_out": "w1"}, "has no token of its own"),
        ({}, "choose tokens with"),
    ],
)
def test_a_wrong_choice_is_refused(group, message):
    with pytest.raises(ConceptAtlasError, match=re.escape(message)):
        choose(group)


def test_a_hash_finds_the_community_that_moved():
    moved = by_path(MODEL.hierarchy.tree)["0_3"]["members_hash"]
    with pytest.raises(ConceptAtlasError, match=f"Those members are now 0_3@{moved}"):
        choose({"communities": f"0_0@{moved}"})


def test_resampling_draws_around_the_mean_with_less_spread():
    found = patches("resample", seeds=40)
    drawn = np.vstack([found.of("edit", seed).rows for seed in range(40)])
    np.testing.assert_allclose(drawn.mean(axis=0), VECTORS[::12].mean(axis=0), atol=0.02)
    np.testing.assert_allclose(drawn.std(axis=0), 0.7 * VECTORS[::12].std(axis=0), rtol=0.05)


def test_midpoint_goes_to_the_centroid_of_the_level_asked_for():
    finest = patches("midpoint").of("edit", 0).rows
    np.testing.assert_allclose(
        finest[:2], [VECTORS[::24].mean(0), VECTORS[12::24].mean(0)], atol=1e-5
    )
    for level in (50, "group"):
        rows = patches("midpoint", midpoint_k=level).of("edit", 0).rows
        np.testing.assert_allclose(rows, np.tile(VECTORS[::12].mean(0), (100, 1)), atol=1e-5)


def test_leace_equals_its_authors_library():
    patch = patches("leace", groups=("w0", "w1")).of("edit", 0)
    rows, concept = torch.tensor(VECTORS).double(), torch.tensor(np.eye(12)[ROWS % 12, :2])
    eraser = LeaceEraser.fit(
        rows, concept, shrinkage=False, constrain_cov_trace=False, svd_tol=1e-9
    )
    np.testing.assert_allclose(patch.rows, eraser(rows)[patch.token_ids], atol=1e-5)
    np.testing.assert_allclose(patch.rows[:100].mean(axis=0), VECTORS.mean(axis=0), atol=1e-5)


@pytest.mark.parametrize("method", ["resample", "midpoint", "leace"])
def test_strength_scales_the_step_and_the_controls_are_of_its_size(method):
    full, half = patches(method), patches(method, 0.5)

    def step(found, arm, seed=0):
        patch = found.of(arm, seed)
        return patch.rows - VECTORS[patch.token_ids]

    for arm in ("edit", "noise", "matched"):
        np.testing.assert_allclose(step(half, arm), step(full, arm) / 2, atol=1e-6)
    edit, noise, matched = (
        np.linalg.norm(step(full, arm), axis=1) for arm in ("edit", "noise", "matched")
    )
    np.testing.assert_allclose(noise, edit, atol=1e-5)
    assert abs(np.sum(step(full, "noise") * step(full, "edit"))) < 0.1 * edit @ edit
    assert not np.allclose(step(full, "noise", 1), step(full, "noise"))
    assert matched.mean() == pytest.approx(edit.mean(), rel=0.25)
    others = full.table.filter(pc.field("arm") == "matched")["token_id"].to_numpy()
    assert len(others) == 500
    assert (others % 12).all()


def test_a_method_that_is_not_registered_is_refused():
    with pytest.raises(ConceptAtlasError, match=r"no edit method 'midpoynt'\. Did you mean"):
        patches("midpoynt")


def test_a_shipped_set_gives_a_group_its_words_and_ordinary_words_are_warned_of(audited, caplog):
    embeddings = load_embeddings(audited("masked"))
    model = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings, k=[50]))
    chosen = choose_tokens(model, "tiny", [Group.parse({"terms": "countries"})], None)
    assert {*chosen["token"].to_pylist()} == {
        *("egypt", "france", "ghana", "iraq", "italy", "kenya", "nepal", "peru", "spain", "turkey")
    }
    assert "Editing 10 tokens: egypt" in caplog.text and "ordinary" not in caplog.text
    choose_tokens(model, "tiny", [Group.parse({"words": "x", "seed_words": "turkey"})], None)
    assert "tokens are ordinary words" in caplog.text
