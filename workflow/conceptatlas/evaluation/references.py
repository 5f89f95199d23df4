"""All the references that one model is scored against."""

from collections.abc import Sequence

import pyarrow as pa

from conceptatlas.evaluation.labels import Labels, either, label_tokens
from conceptatlas.evaluation.numerals import number_labels
from conceptatlas.evaluation.words import Words


def all_labels(tables: Sequence[pa.Table], words: Words) -> list[Labels]:
    """Return the labels of each table, and those that need none."""
    found = [label_tokens(table, words) for table in tables]
    by_name = {labels.reference["name"]: labels for labels in found}
    if "names" in by_name and "places" in by_name:
        found.append(either(by_name["names"], by_name["places"]))
    return [*found, number_labels(words)]
