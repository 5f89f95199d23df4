"""Ranking neurons with an elastic-net probe, and finding the fewest that a concept needs."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import StandardScaler

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.layers.occurrences import sentence_parts, word_numbers
from conceptatlas.layers.settings import MOST_PROBED_PER_CLASS, Probe

LEAST_OCCURRENCES = 20
_SPLIT = (0.6, 0.8)  # the ends of the training part, and of the part that picks the count
_ELASTIC_NET = {"alpha": 0.01, "l1_ratio": 0.5, "learning_rate": "constant", "eta0": 0.001}
_EPOCHS = 20
_GROWTH = 1.1
_RANKS_KEPT = 500
_TRAINING, _CHOICE, _TEST = range(3)


class _Sample(NamedTuple):
    features: np.ndarray
    classes: np.ndarray
    parts: np.ndarray

    def part(self, part: int, neurons: np.ndarray | slice = slice(None)) -> tuple[Any, Any]:
        return self.features[:, neurons][self.parts == part], self.classes[self.parts == part]

    def accuracy(self, neurons: np.ndarray) -> tuple[float, float]:
        """Train on these neurons alone, and score the choosing part and the test part."""
        model = LogisticRegression(max_iter=1000).fit(*self.part(_TRAINING, neurons))
        return model.score(*self.part(_CHOICE, neurons)), model.score(*self.part(_TEST, neurons))


def probe_neurons(
    probe: Probe, target: np.ndarray, vectors: dict[int, np.ndarray], occurrences: pa.Table
) -> tuple[pa.Table, pa.Table]:
    """Return a row per seed, and the ranking by the mean size of each neuron's weight."""
    layers = sorted(set(probe.layers or vectors))
    if missing := set(layers) - vectors.keys():
        raise ConceptAtlasError(
            f"neurons: layer {min(missing)} was not extracted. Choose among {list(vectors)}."
        )
    if min(target.sum(), (~target).sum()) < LEAST_OCCURRENCES:
        raise ConceptAtlasError(
            f"neurons: '{probe.title}' has {target.sum()} of {len(target):,} occurrences. A probe "
            f"needs {LEAST_OCCURRENCES} inside the concept and as many outside. Give more text."
        )
    runs = [
        _run(probe, target, [vectors[layer] for layer in layers], occurrences, seed)
        for seed in range(probe.seeds)
    ]
    weights = np.mean([weights for _, weights in runs], axis=0)
    best = np.argsort(-weights, kind="stable")[:_RANKS_KEPT]
    widths = [vectors[layer].shape[1] for layer in layers]
    ranking = {
        "concept": pa.repeat(probe.title, len(best)),
        "rank": np.arange(1, len(best) + 1),
        "layer": np.repeat(layers, widths)[best],
        "neuron": np.concatenate([np.arange(width) for width in widths])[best],
        "weight": weights[best],
    }
    return pa.Table.from_pylist([row for row, _ in runs]), pa.table(ranking)


def _run(
    probe: Probe, target: np.ndarray, layers: list[np.ndarray], occurrences: pa.Table, seed: int
) -> tuple[dict[str, Any], np.ndarray]:
    random = np.random.default_rng(seed)
    size = min(MOST_PROBED_PER_CLASS, target.sum(), (~target).sum())
    sides = [random.choice(np.flatnonzero(side), size, replace=False) for side in (target, ~target)]
    rows = np.sort(np.concatenate(sides))
    drawn = occurrences.take(rows)
    parts = np.digitize(sentence_parts(drawn, random), _SPLIT)
    features = np.hstack([vectors[rows] for vectors in layers])
    features = StandardScaler().fit(features[parts == _TRAINING]).transform(features, copy=False)
    sample = _Sample(features, target[rows], parts)
    control = sample._replace(classes=_by_word_alone(word_numbers(drawn)[0], random))
    classes = (len(set(task.part(_TRAINING)[1])) for task in (sample, control))
    if len(set(parts)) < 3 or min(classes) < 2:
        raise ConceptAtlasError(
            f"neurons: '{probe.title}' occurs in too few sentences to split them. Give more text."
        )
    weights, whole = _elastic_net(sample, seed)
    order = np.argsort(-weights, kind="stable")
    for count in _counts(len(order)):
        chosen_on, accuracy = sample.accuracy(order[:count])
        if chosen_on >= whole[0] - probe.tolerance:
            break
    control_weights, control_whole = _elastic_net(control, seed)
    control_accuracy = control.accuracy(np.argsort(-control_weights, kind="stable")[:count])[1]
    return {
        "concept": probe.title,
        "seed": seed,
        "occurrences": int(target.sum()),
        "all_neurons": len(order),
        "neurons": count,
        "accuracy": accuracy,
        "accuracy_all": whole[1],
        "accuracy_random": sample.accuracy(random.permutation(order)[:count])[1],
        "control": control_accuracy,
        "control_all": control_whole[1],
        "selectivity": accuracy - control_accuracy,
    }, weights


def _elastic_net(sample: _Sample, seed: int) -> tuple[np.ndarray, tuple[float, float]]:
    """Return the size of each weight, and the accuracy on the choosing part and the test part."""
    model = SGDClassifier(
        "log_loss",
        penalty="elasticnet",
        max_iter=_EPOCHS,
        tol=None,
        random_state=seed,
        **_ELASTIC_NET,
    ).fit(*sample.part(_TRAINING))
    scores = model.score(*sample.part(_CHOICE)), model.score(*sample.part(_TEST))
    return np.abs(model.coef_[0]), scores


def _by_word_alone(words: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The control task of Hewitt and Liang (2019): only remembering each word can solve it."""
    places = random.permutation(words.max() + 1)[words]
    return places < max(1, np.median(places))


def _counts(most: int) -> Iterator[int]:
    count = 1
    while count < most:
        yield count
        count = max(count + 1, int(count * _GROWTH))
    yield most
