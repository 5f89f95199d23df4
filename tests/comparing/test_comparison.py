"""A planted movement is found under a rotation and a shrinking of the whole table."""

import json

import numpy as np
import pyarrow as pa
import pytest
import torch
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.stats import binomtest, ortho_group, spearmanr

import conceptatlas as ca
from conceptatlas.comparing.movement import movement
from conceptatlas.evaluation.significance import wilson_interval
from projects import NO_REFERENCES
from samples import TABLE, clustered, words, write_model

ROWS, K = 720, [30, 8]
BEFORE, GROUP, TOKENS = clustered(ROWS, 24, groups=12), np.arange(ROWS) % 12, words(ROWS)
TURN = ortho_group.rvs(24, random_state=0)


def compared(after, tokens=TOKENS, **options):
    sides = ca.load_embeddings(BEFORE, tokens=TOKENS), ca.load_embeddings(after, tokens=tokens)
    return ca.compare(*sides, k=K, **NO_REFERENCES, **options)


def top_changes(found):
    rows = found.communities.to_pandas().query("k == 30").dropna(subset="change")
    return {
        int(name.split(",")[0][1:]) % 12: change
        for name, change in zip(rows.name, rows.change, strict=True)
    }


@pytest.mark.parametrize("shared", [BEFORE, 0.9 * BEFORE, 0.8 * BEFORE @ TURN + 0.3], ids=range(3))
def test_nothing_moves_where_all_rows_share_one_change(shared):
    found = compared(shared)
    assert not found.tokens["moved"].to_numpy().any()
    assert found.communities["change"].null_count == len(found.communities)
    assert found.findings[0].startswith("None of the 720 rows moved")


def test_each_planted_change_is_found_and_no_other():
    after, random = BEFORE.copy(), np.random.default_rng(1)
    step = random.normal(size=24)
    after[GROUP == 1] += step
    after[GROUP == 2] = (after[GROUP == 2] + after[GROUP == 2].mean(0)) / 2
    after[GROUP == 3] += np.outer([1, -1] * 30, random.normal(size=24))
    found = compared(0.8 * after @ TURN)
    assert found.tokens["touched"].to_pylist() == [*np.isin(GROUP, [1, 2, 3])]
    expected = np.linalg.norm(after - BEFORE, axis=1) / np.median(np.linalg.norm(after, axis=1))
    np.testing.assert_allclose(found.tokens["moved"], expected, atol=1e-5)
    assert top_changes(found) == {1: "moved", 2: "tightened", 3: "split"}
    assert found.summary["scale"][0].as_py() == pytest.approx(0.8)
    assert 0.5 < found.matching["ceiling_a"][1].as_py() < 1


@pytest.mark.parametrize("kind", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("touched", [0.3, 0.9])
def test_untouched_rows_are_told_under_weight_decay_and_rounding(kind, touched):
    random, rows = np.random.default_rng(2), np.arange(ROWS)
    is_touched = random.random(ROWS) < touched
    after = 0.97 * BEFORE + is_touched[:, None] * random.normal(size=BEFORE.shape) / 20
    before, after = (torch.tensor(own).to(kind).float().numpy() for own in (BEFORE, after))
    assert np.array_equal(movement((before, rows), (after, rows)).moved > 0, is_touched)


def test_tokens_are_matched_by_spelling_and_new_ones_land_among_their_like():
    found = compared(np.vstack([BEFORE[5] + 0.01, BEFORE[:0:-1]]), ["new", *TOKENS[:0:-1]])
    new, last = found.tokens.slice(0, 2).to_pylist()
    assert (new["added"], new["moved"], new["neighbours_after"][0]) == (True, None, "w5")
    assert (last["token_id_before"], last["moved"]) == (ROWS - 1, 0)
    assert last["neighbours_before"] == last["neighbours_after"]
    assert found.removed["token"].to_pylist() == ["w0"]
    with pytest.raises(ca.ConceptAtlasError, match="use 'alignment'"):
        compared(BEFORE[:, :9])


def test_a_piece_of_a_word_is_told_from_the_word(tmp_path):
    after, tokens = BEFORE.copy(), ["##ing", *TOKENS[1:]]
    after[0] += 0.1
    model = {"type": "WordPiece", "vocab": {token: at for at, token in enumerate(tokens)}}
    sides = [tmp_path / "before", tmp_path / "after"]
    for folder, rows in zip(sides, (BEFORE, after), strict=True):
        write_model(folder, {TABLE: rows})
        (folder / "tokenizer.json").write_text(json.dumps({"model": model}))
    assert "Most moved: ##ing." in ca.compare(*sides, k=K, **NO_REFERENCES).findings[0]


def test_an_effect_grows_only_beyond_its_interval_and_whatever_the_unit():
    def audit(effects, unit):
        terms = {"set": ["s"] * 2, "term": ["a", "b"], "effect": np.multiply(effects, unit)}
        swaps = pa.table({"set": ["s"] * 2, "output": [-unit, unit]})
        return ca.Audit(
            pa.table(terms | {"high": terms["effect"] + unit / 10}), None, None, swaps, None, None
        )

    found = compared(BEFORE, audits=[audit([0.1, 0.5], 1.0), audit([-0.6, 0.55], 10.0)]).effects
    assert dict(zip(*found.select(["term", "grew"]).to_pydict().values(), strict=True)) == {
        "a": True,
        "b": False,
    }


def test_the_measures_equal_their_textbook_forms():
    other = BEFORE[:, :16] + np.random.default_rng(3).normal(size=(ROWS, 16)).astype("f4") + 2
    (row,) = ca.align(BEFORE, other, k=5, measures=["cka", "procrustes", "rsa"]).scores.to_pylist()
    centring = np.eye(ROWS) - 1 / ROWS
    first, second = (centring @ own @ own.T @ centring for own in (BEFORE, other))
    expected = {
        "cka": (first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum()),
        "procrustes": np.sqrt(1 - procrustes(BEFORE, np.pad(other, ((0, 0), (0, 8))))[2]),
        "rsa": spearmanr(pdist(BEFORE, "cosine"), pdist(other, "cosine")).statistic,
    }
    for name, value in expected.items():
        assert row[name] == pytest.approx(value, abs=1e-5)
        assert value - 0.1 < row[f"{name}_low"] < value < row[f"{name}_high"] < value + 0.1
    assert row["low"] < row["alignment"] < row["high"]


def test_the_interval_of_a_precision_is_wilsons():
    expected = [binomtest(hits, 12).proportion_ci(method="wilson") for hits in range(13)]
    np.testing.assert_allclose(
        np.transpose(wilson_interval(np.arange(13), np.full(13, 12))), expected, atol=1e-6
    )


def test_a_cased_model_meets_an_uncased_one_across_case():
    lower = ["".join(chr(97 + int(digit)) for digit in f"{row:03}") for row in range(ROWS)]
    cased = [own.title() if row % 2 else own for row, own in enumerate(lower)]
    sides = [ca.load_embeddings(BEFORE, tokens=own) for own in (lower, cased)]
    (row,) = ca.align(*sides, k=5).scores.to_pylist()
    assert (row["shared_tokens"], row["caseless_tokens"], row["caseless_alignment"]) == (
        360,
        720,
        1,
    )
    assert len(ca.align(*sides, k=5, ignore_case=True).tokens) == 720
