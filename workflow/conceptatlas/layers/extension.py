"""Extending labelled concepts to new text (the second paper's algorithm 3)."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from conceptatlas.layers.labelled import labels_by_concept
from conceptatlas.layers.occurrences import sentence_parts, word_numbers
from conceptatlas.layers.settings import MOST_LEARNT

logger = logging.getLogger(__name__)

_HELD_OUT_SHARE = 0.2
_ITERATIONS = 200
_ROWS_PER_BLOCK = 4096
_FOUND = pa.schema(
    {"row": pa.int64(), "layer": pa.int32(), "concept": pa.int64(), "confidence": pa.float64()}
    | {"labels": pa.list_(pa.string())}
)
_QUALITY = pa.schema(
    {"layer": pa.int32(), "subset": pa.string(), "held_out": pa.int64(), "accepted": pa.int64()}
    | dict.fromkeys(("precision", "label_precision", "coverage"), pa.float64())
)


class Classifier:
    """One layer's. It learns all concepts, or every new word would land in a labelled one."""

    def __init__(
        self,
        vectors: np.ndarray,
        concepts: np.ndarray,
        occurrences: pa.Table,
        labels: dict[int, list[str]],
        confidence: float,
        seed: int,
    ) -> None:
        self.labels, self.confidence = labels, confidence
        self._vectors, self._concepts = vectors, concepts
        random = np.random.default_rng(seed)
        is_held_out = sentence_parts(occurrences, random) < _HELD_OUT_SHARE
        trained = np.sort(random.permutation(np.flatnonzero(~is_held_out))[:MOST_LEARNT])
        self._held_out, words = np.flatnonzero(is_held_out), word_numbers(occurrences)[0]
        self._is_new = ~np.isin(words[self._held_out], words[trained])
        self._model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=_ITERATIONS))
        with warnings.catch_warnings():  # the held-out scores say how good the fit is
            warnings.simplefilter("ignore", ConvergenceWarning)
            warnings.filterwarnings("ignore", "The number of unique classes")
            self._model.fit(vectors[trained], concepts[trained])

    def predict(self, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's labelled concept, or -1 if it is sure of none, and the confidence."""
        found, confidences = np.full(len(vectors), -1), np.zeros(len(vectors))
        for start in range(0, len(vectors), _ROWS_PER_BLOCK):
            block = slice(start, start + _ROWS_PER_BLOCK)
            chances = self._model.predict_proba(vectors[block])
            found[block] = self._model.classes_[chances.argmax(1)]
            confidences[block] = chances.max(1)
        found[(confidences < self.confidence) | ~np.isin(found, list(self.labels))] = -1
        return found, confidences

    def quality(self) -> Iterator[dict[str, Any]]:
        """Score all held-out words, and then only those that were not seen in training."""
        truth = self._concepts[self._held_out]
        found = self.predict(self._vectors[self._held_out])[0]
        has_its_labels = np.array(
            [
                {*self.labels.get(guess, ())} <= {*self.labels.get(concept, ())}
                for guess, concept in zip(found, truth, strict=True)
            ],
            bool,
        )
        for subset, chosen in (("all", np.ones(len(truth), bool)), ("new words", self._is_new)):
            accepted, wanted = chosen & (found >= 0), chosen & np.isin(truth, list(self.labels))
            yield {
                "subset": subset,
                "held_out": int(wanted.sum()),
                "accepted": int(accepted.sum()),
                "precision": _mean((found == truth)[accepted]),
                "label_precision": _mean(has_its_labels[accepted]),
                "coverage": _mean((found == truth)[wanted]),
            }


def classifiers_for(
    labels: pa.Table,
    vectors: dict[int, np.ndarray],
    concepts: dict[int, np.ndarray],
    occurrences: pa.Table,
    confidence: float,
    seed: int,
) -> dict[int, Classifier]:
    """Train a classifier for each layer that has a labelled concept."""
    if not len(labels):
        logger.warning("no concept has a label yet. Give some with 'conceptatlas annotate'")
    return {
        layer: Classifier(
            vectors[layer], concepts[layer], occurrences, layer_labels, confidence, seed
        )
        for layer, layer_labels in labels_by_concept(labels).items()
    }


def quality_table(classifiers: dict[int, Classifier]) -> pa.Table:
    rows = [
        row | {"layer": layer}
        for layer, classifier in classifiers.items()
        for row in classifier.quality()
    ]
    return pa.Table.from_pylist(rows, _QUALITY)


def labelled_words(
    classifiers: dict[int, Classifier], batches: Iterable[Any], words: pa.Table
) -> pa.Table:
    """Return the ``words`` that some layer is sure of, a row per word and layer."""
    rows = []
    for batch in batches:
        for layer, classifier in classifiers.items():
            concepts, confidences = classifier.predict(batch.vectors[layer])
            rows += [
                {"row": batch.rows[place], "layer": layer, "concept": concepts[place]}
                | {"confidence": confidences[place], "labels": classifier.labels[concepts[place]]}
                for place in np.flatnonzero(concepts >= 0)
            ]
    found = pa.Table.from_pylist(rows, _FOUND).sort_by(
        [("row", "ascending"), ("layer", "ascending")]
    )
    logger.info("%s of %s words get a label", f"{len(found['row'].unique()):,}", f"{len(words):,}")
    table = words.select(["sentence", "position", "word"]).take(found["row"])
    for name in found.column_names[1:]:
        table = table.append_column(name, found[name])
    return table


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
