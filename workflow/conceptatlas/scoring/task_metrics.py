"""The tasks' official metrics, each as a share or a correlation. None is in percent."""

import re
import string
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
from scipy.stats import rankdata
from sklearn.metrics import f1_score, matthews_corrcoef

from conceptatlas.evaluation.partitions import first_of_each

Metric = Callable[[pa.Table, pa.Table], float]
"""Takes the development examples, and a prediction for each."""

_ARTICLE = re.compile(r"\b(?:a|an|the)\b")
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def _outputs(predicted: pa.Table) -> np.ndarray:
    return predicted["outputs"].combine_chunks().flatten().to_numpy().reshape(len(predicted), -1)


def _classes(gold: pa.Table, predicted: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    return gold["label"].to_numpy().astype(np.int64), _outputs(predicted).argmax(axis=1)


def _scores(gold: pa.Table, predicted: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    return gold["label"].to_numpy(), _outputs(predicted)[:, 0].astype(np.float64)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """A constant prediction counts as no correlation."""
    return np.corrcoef(first, second)[0, 1] if np.ptp(first) and np.ptp(second) else 0.0


def _chosen(gold: pa.Table, predicted: pa.Table) -> pa.Table:
    """Return each question's likeliest candidate."""
    no, yes = _outputs(predicted).T
    return gold.take(first_of_each(gold["group"].to_numpy(), no - yes))


def _all_correct(gold: pa.Table, predicted: pa.Table) -> float:
    wrong = np.bincount(gold["group"].to_numpy(), np.not_equal(*_classes(gold, predicted)))
    return np.mean(wrong == 0)


def _words(answer: str) -> list[str]:
    return _ARTICLE.sub(" ", answer.lower().translate(_NO_PUNCTUATION)).split()


def _overlap(found: Sequence[str], truth: Sequence[str]) -> float:
    shared = (Counter(found) & Counter(truth)).total()
    return 2 * shared / (len(found) + len(truth)) if found or truth else 1


def _of_answers(compare: Callable[[list[str], list[str]], float]) -> Metric:
    """Return a metric that scores each answer against the gold answer that it fits best.

    A question without a gold answer counts as having the empty string as its answer.
    """

    def metric(gold: pa.Table, predicted: pa.Table) -> float:
        if "answer" not in predicted.column_names:
            gold = _chosen(gold, predicted)
            predicted = pa.table({"answer": gold["candidate"]})
        pairs = zip(predicted["answer"].to_pylist(), gold["answers"].to_pylist(), strict=True)
        best = [
            max(
                compare(_words(found), truth)
                for truth in [*filter(None, map(_words, truths))] or [[]]
            )
            for found, truths in pairs
        ]
        return float(np.mean(best))

    return metric


METRICS: dict[str, Metric] = {
    "accuracy": lambda *tables: np.equal(*_classes(*tables)).mean(),
    "f1": lambda *tables: f1_score(*_classes(*tables), zero_division=0),
    "macro_f1": lambda *tables: f1_score(*_classes(*tables), average="macro", zero_division=0),
    "matthews": lambda *tables: matthews_corrcoef(*_classes(*tables)),
    "pearson": lambda *tables: _correlation(*_scores(*tables)),
    "spearman": lambda *tables: _correlation(*map(rankdata, _scores(*tables))),
    "choice_accuracy": lambda *tables: _chosen(*tables)["label"].to_numpy().mean(),
    "all_correct": _all_correct,
    "answer_f1": _of_answers(_overlap),
    "exact_match": _of_answers(lambda found, truth: found == truth),
}
