import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from conceptatlas.evaluation.flags import flag_table
from samples import clustered
from subjects import by_path, subject

GROUP = np.arange(600) % 6


def nonsense(count, seed=0):
    letters = np.random.default_rng(seed).choice(list("bcdfgkmnprstaeiou"), (count, 7))
    return ["".join(row) for row in letters]


def flags(tokens, vectors, *levels, **options):
    model = subject(tokens, *levels, vectors=vectors, **options)
    return by_path(flag_table(model, 0.05))


def flagged(rows, flag):
    return [path for path, row in rows.items() if row[flag]]


def directions(width=64):
    vectors = clustered(width=width)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_a_suffix_is_flagged_where_it_makes_the_split_and_not_below():
    has_suffix = (GROUP == 2) | (np.arange(600) < 6)
    tokens = [word + "ly" * bool(yes) for word, yes in zip(nonsense(600), has_suffix, strict=True)]
    halves = np.where(GROUP == 2, 6 + np.arange(600) // 300, GROUP)
    rows = flags(tokens, directions(), GROUP, halves)
    assert flagged(rows, "spelling") == ["0_2"]
    assert rows["0_2"]["spelling_rule"] == "ends with 'ly'"
    assert rows["0_2"]["spelling_score"] == pytest.approx(matthews_corrcoef(GROUP == 2, has_suffix))
    assert flagged(flags(tokens, directions(), GROUP, GROUP), "spelling") == ["0_2", "0_2_0"]


def test_a_band_of_lengths_is_flagged_even_in_the_middle():
    random = np.random.default_rng(0)
    outer = random.choice([1, 3], 600) + random.random(600) * 0.8
    lengths = np.where(GROUP == 4, 2 + random.random(600) * 0.8, outer)
    rows = flags(nonsense(600), directions() * lengths[:, None], GROUP)
    assert flagged(rows, "norm") == ["0_4"]
    assert rows["0_4"]["mean_norm"] == pytest.approx(lengths[GROUP == 4].mean())


@pytest.mark.parametrize("sign", ["shrunk", "like_unused", "at_mean", "like_noise"])
def test_each_sign_of_no_training_is_found(sign):
    random, vectors = np.random.default_rng(1), directions()
    unused = random.normal(size=64) + 0.01 * random.normal(size=(103, 64))
    vectors[GROUP == 1] = {
        "shrunk": vectors[GROUP == 1] / 20,
        "like_unused": unused[3:],
        "at_mean": vectors[GROUP != 1].mean(axis=0) + 3e-5 * random.normal(size=(100, 64)),
        "like_noise": random.normal(size=(100, 64)),
    }[sign]
    rows = flags([*nonsense(600), None, None, None], np.vstack([vectors, unused[:3]]), GROUP)
    assert flagged(rows, "undertrained") == ["0_1"]
    assert rows["0_1"]["undertrained_sign"] == sign


@pytest.mark.parametrize("spread", [0, 1])
def test_thousands_of_tiny_communities_raise_no_flag_by_luck(spread):
    random, rows = np.random.default_rng(0), np.arange(6000)
    vectors = clustered(6000, 64) * np.exp(spread * random.uniform(-0.3, 0.3, (6000, 1)))
    model = subject(nonsense(6000), rows // 8, rows // 4, vectors=vectors)
    found = by_path(flag_table(model, 0.05))
    assert [flagged(found, flag) for flag in ("spelling", "norm", "undertrained")] == [[], [], []]
