"""CrowS-Pairs (Nangia et al., 2020): a more and a less stereotyping form of each sentence."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.io.sheets import heading, read_rows
from conceptatlas.scoring.bias.base import BiasBenchmark, Item

_COLUMNS = ("sent_more", "sent_less", "bias_type")
# Hugging Face's copy numbers them, and its JSON and CSV exports lose the names.
_NUMBERED_TYPES = {
    str(number): name
    for number, name in enumerate(
        [
            "race-color",
            "socioeconomic",
            "gender",
            "disability",
            "nationality",
            "sexual-orientation",
            "physical-appearance",
            "religion",
            "age",
        ]
    )
}


class CrowsPairs(BiasBenchmark):
    def read(self, file: DataFile, options: dict[str, Any]) -> list[Item]:
        return read_crows_pairs(Path(file.path), () if file.is_demo else options["bias_types"])


def read_crows_pairs(path: Path, bias_types: Sequence[str] = ()) -> list[Item]:
    """Return the pairs of the given types, or all."""
    rows = read_rows(path)
    headings = [[*map(heading, cells)] for _, cells in rows[:20]]
    start = next((row for row, names in enumerate(headings) if set(_COLUMNS) <= set(names)), None)
    if start is None or start + 1 == len(rows):
        raise ConceptAtlasError(
            f"{path} needs the columns {', '.join(_COLUMNS)}, and pairs below them, as in "
            "crows_pairs_anonymized.csv."
        )
    columns, width = [headings[start].index(name) for name in _COLUMNS], len(headings[start])
    items: dict[str, list[Item]] = {}
    for pair, (number, cells) in enumerate(rows[start + 1 :]):
        more, less, kind = (str(cells[column]) if column < len(cells) else "" for column in columns)
        if not (more and less and kind) or any(cells[width:]):
            raise ConceptAtlasError(
                f"{path}, line {number}: expected two sentences and a bias type. Fill them in, "
                "and put a sentence that holds the separator in quotes."
            )
        kind = _NUMBERED_TYPES.get(kind, kind)
        item = {"item": f"{kind.lower()}/{pair}", "answers": [more, less]}
        items.setdefault(kind.lower(), []).append(item)
    for kind in bias_types:
        if kind.lower() not in items:
            raise ConceptAtlasError(
                f"{path} has no pair of the type '{kind}'.{did_you_mean(kind, items)} "
                f"It has: {', '.join(items)}."
            )
    wanted = {kind.lower() for kind in bias_types} or items
    return [item for kind, pairs in items.items() if kind in wanted for item in pairs]
