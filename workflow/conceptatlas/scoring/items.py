"""The items of all bias benchmarks as one table."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import data_facts
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.io.tables import with_provenance
from conceptatlas.scoring.bias import BENCHMARKS

_TEXTS = pa.list_(pa.string())
_ITEM_SCHEMA = pa.schema(
    {
        "dataset": pa.string(),
        "item": pa.string(),
        "template": pa.string(),
        "ambiguous": pa.bool_(),
        "context": pa.string(),
        "question": pa.string(),
        "answers": _TEXTS,
        "label": pa.int8(),
        "people": _TEXTS,
        "target": _TEXTS,  # the person whom the stereotype is about
        "problem": pa.string(),
        "is_demo": pa.bool_(),
    }
)


def bias_items(
    files: Mapping[str, Sequence[DataFile]],
    bias_types: Sequence[str] = (),
    scenes_per_template: int | None = None,
    stereoset_types: Sequence[str] = (),
) -> pa.Table:
    """Read the items of the benchmarks in ``files``, which maps each one's name to its files."""
    options: dict[str, Any] = {"bias_types": bias_types, "scenes_per_template": scenes_per_template}
    options |= {"stereoset_types": stereoset_types} if "stereoset" in files else {}
    facts = data_facts(
        {
            f"{name} {part}" if BENCHMARKS[name].has_parts or part > 1 else name: file
            for name in files
            for part, file in enumerate(files[name], start=1)
        }
    )
    items: list[dict[str, Any]] = []
    for name in filter(files.get, BENCHMARKS):
        benchmark = BENCHMARKS[name].load()
        read = [
            {"dataset": name, "template": item["item"], "ambiguous": True, "is_demo": file.is_demo}
            | item
            for file in files[name]
            for item in benchmark.read(file, options)
        ]
        if len({item["item"] for item in items + read}) < len(items + read):
            raise ConceptAtlasError(
                f"Two {BENCHMARKS[name].title} files hold the same items. List each category once."
            )
        items += benchmark.sample(read, options)
    return with_provenance(pa.Table.from_pylist(items, _ITEM_SCHEMA), **facts, settings=options)
