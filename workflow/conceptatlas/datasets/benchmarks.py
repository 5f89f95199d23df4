"""Tagged sentences as a table, and what all data sets share: their citation and their samples."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.plain_text import read_sentences
from conceptatlas.datasets.tagged import read_tagged
from conceptatlas.io.hashes import sha256_of
from conceptatlas.io.tables import with_provenance

logger = logging.getLogger(__name__)

DEMO_NOTICE = "A demonstration on model-written samples. It is not evidence."
_TEXTS = pa.list_(pa.string())
_SENTENCE_SCHEMA = pa.schema(
    {"split": pa.string(), "words": _TEXTS, "tags": _TEXTS, "is_demo": pa.bool_()}
)


def tagged_sentences(
    task: str, files: dict[str, DataFile], max_sentences: dict[str, int | None]
) -> pa.Table:
    """Return the splits "train", "test" and perhaps "wikipedia", which has no tags."""
    facts = data_facts(files)
    records: list[dict[str, Any]] = []
    for split, file in files.items():
        path = Path(file.path)
        if split == "wikipedia":
            found: list[dict[str, Any]] = [{"words": words} for words in read_sentences(path)]
        else:
            found = [sentence._asdict() for sentence in read_tagged(path, task)]
        chosen = spread_over(found, max_sentences.get(split))
        logger.info("%s: %d of %d sentences", split, len(chosen), len(found))
        # A score is a demonstration also when only the tagger's training was one.
        marks = {"split": split, "is_demo": file.is_demo or files["train"].is_demo}
        records += [record | marks for record in chosen]
    known = {tag for row in records if row["split"] == "train" for tag in row["tags"]}
    tested = [tag for row in records if row["split"] == "test" for tag in row["tags"]]
    if sum(tag in known for tag in tested) < len(tested) / 2:
        raise ConceptAtlasError(
            f"Most tags of {files['test'].source} do not occur in {files['train'].source}. "
            "Give a training file and a test file with the same tag set."
        )
    table = pa.Table.from_pylist(records, _SENTENCE_SCHEMA)
    return with_provenance(table, **facts, settings={"task": task, "max_sentences": max_sentences})


def data_facts(files: dict[str, DataFile]) -> dict[str, Any]:
    """Cite each file, and check it against the hash that the user gave."""
    cited = {}
    for role, file in files.items():
        found = sha256_of(Path(file.path))
        if file.sha256 not in (None, found):
            raise ConceptAtlasError(
                f"{file.path} has the SHA-256 {found}, and not {file.sha256}. Restore the file, "
                "or correct 'sha256' in the config."
            )
        cited[role] = {"source": file.source, "sha256": found}
    is_demo = any(file.is_demo for file in files.values())
    return {"data": cited, "notice": DEMO_NOTICE if is_demo else None}


def spread_over(items: Sequence[Any], most: int | None) -> list[Any]:
    """Return at most ``most`` items, at even steps through all of them."""
    count = min(len(items), most or len(items))
    return [items[step * len(items) // count] for step in range(count)]


def scrambled(name: str) -> bytes:
    """Return a key that sorts names in an order that is arbitrary, and the same everywhere."""
    return hashlib.sha256(name.encode()).digest()
