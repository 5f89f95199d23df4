"""A token's confidence, the cores, and what is measured on them."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import conceptatlas as ca
from conceptatlas.debias.selection import choose_tokens
from conceptatlas.debias.settings import Group
from conceptatlas.evaluation.confidence import votes
from conceptatlas.evaluation.partitions import Partitions
from projects import NO_REFERENCES
from samples import clustered, words

K = [20, 8]


@pytest.fixture(scope="module")
def model():
    return ca.load_embeddings(clustered(2000, 12, groups=12, spread=1.2), tokens=words(2000))


@pytest.fixture(scope="module")
def evaluation(model):
    categories = {"first": words(2000)[::12], "second": words(2000)[1::12]}
    return ca.evaluate(
        model, hierarchy=ca.find_hierarchy(model, k=K), categories=categories, **NO_REFERENCES
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_the_votes_are_those_of_counting_by_hand(pairs):
    cells, sizes = Counter(pairs), Counter(ours for ours, _ in pairs)

    def leads(pair, side):
        return cells[pair] == max(n for other, n in cells.items() if other[side] == pair[side])

    stays = [leads(pair, 0) and (cells[pair] > 1 or sizes[pair[0]] == 1) for pair in pairs]
    firmly = [own and leads(pair, 1) for own, pair in zip(stays, pairs, strict=True)]
    assert votes(*np.array(pairs).T).tolist() == [stays, firmly]


def test_confidence_is_calibrated_on_fresh_seeds(model, evaluation):
    ours = evaluation._clustered().partitions.levels
    fresh = [Partitions.of(ca.find_hierarchy(model, k=K, seed=seed)) for seed in range(100, 110)]
    stays = np.mean(
        [[votes(*own)[0] for own in zip(ours, run.levels, strict=True)] for run in fresh], 0
    )
    confidence = evaluation.confidence["confidence"].to_numpy()
    bins = np.digitize(confidence, [0.35, 0.65, 0.85])
    for number in range(4):
        assert (own := bins == number).sum() > 50
        assert stays.ravel()[own].mean() == pytest.approx(confidence[own].mean(), abs=0.15)


def test_cores_agree_better_than_all_tokens(evaluation):
    means = evaluation.seed_agreement.to_pandas().groupby("k").mean()
    assert (means.core_adjusted_rand > means.adjusted_rand + 0.05).all()
    shares = evaluation.confidence.to_pandas().groupby("k").core.mean()
    assert means.core_share.tolist() == pytest.approx(shares.tolist())


def test_precision_is_counted_again_on_the_core(evaluation):
    core = evaluation.confidence.to_pandas().query("core")
    rows = evaluation.core_precision.to_pandas().query("label == 'first'")
    hits = (core.token_id % 12 == 0).groupby(core.community).agg(["sum", "size"])
    expected = hits.reindex(rows.community, fill_value=0).to_numpy()
    assert rows.hits.sum() > 0 and (rows[["hits", "size"]].to_numpy() == expected).all()


def test_an_edit_can_take_the_core_alone(evaluation):
    found = next(
        own
        for word in words(50)
        if 0 < len((own := ca.community(evaluation, word, k=20)).core) < len(own.words)
    )
    group = Group(words=["x"], communities=[found.path], core=True)
    chosen = choose_tokens(evaluation._clustered(), "m", [group], None, evaluation.confidence)
    assert {*chosen["token"].to_pylist()} == {*found.core}


def test_without_other_seeds_nothing_is_claimed(model):
    found = ca.evaluate(model, hierarchy=ca.find_hierarchy(model, k=K), runs=0, **NO_REFERENCES)
    assert found.confidence["confidence"].null_count == len(found.confidence) == 4000
    group = Group(words=["x"], communities=["0_0"], core=True)
    with pytest.raises(ca.ConceptAtlasError, match=r"stability\.runs"):
        choose_tokens(found._clustered(), "m", [group], None, found.confidence)
