"""The outside data that communities are tested against, as tables of words and labels."""

from pathlib import Path

import pyarrow as pa

from conceptatlas.datasets.names import name_table
from conceptatlas.datasets.places import place_table
from conceptatlas.datasets.wordnet import wordnet_table


def reference_table(name: str, wordnet: Path | None) -> pa.Table:
    """Build one of the tables that `EvaluationSettings.references` names."""
    if name == "wordnet" and wordnet:
        return wordnet_table(wordnet)
    return place_table() if name == "places" else name_table(name.removeprefix("names-"))
