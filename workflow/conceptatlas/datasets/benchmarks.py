"""The benchmarks as two tables, bias items and tagged sentences, with where they came from."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from conceptatlas.datasets.bbq import read_bbq
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.conll import read_tagged
from conceptatlas.datasets.crows_pairs import read_crows_pairs
from conceptatlas.datasets.plain_text import read_sentences
from conceptatlas.embeddings.integrity import sha256_of
from conceptatlas.errors import ConceptAtlasError
from conceptatlas.tables import with_provenance

logger = logging.getLogger(__name__)

DEMO_NOTICE = "A demonstration on model-written samples. It is not evidence."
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
_SENTENCE_SCHEMA = pa.schema(
    {"split": pa.string(), "words": _TEXTS, "tags": _TEXTS, "is_demo": pa.bool_()}
)
# BBQ asks each scene four times in a row: both questions, with and without the deciding sentence.
_ITEMS_PER_SCENE = 4


def bias_items(
    bbq: Sequence[DataFile],
    crows_pairs: DataFile | None,
    bias_types: Sequence[str],
    scenes_per_template: int | None,
) -> pa.Table:
    files = {f"bbq {at}": file for at, file in enumerate(bbq, start=1)}
    facts = data_facts(files | ({"crows_pairs": crows_pairs} if crows_pairs else {}))
    items = [item | {"is_demo": file.is_demo} for file in bbq for item in read_bbq(Path(file.path))]
    if len({item["item"] for item in items}) < len(items):
        raise ConceptAtlasError("Two BBQ files hold the same items. List each category once.")
    if scenes_per_template:
        items = _sampled(items, scenes_per_template)
    if crows_pairs:
        pairs = read_crows_pairs(Path(crows_pairs.path), () if crows_pairs.is_demo else bias_types)
        items += [item | {"is_demo": crows_pairs.is_demo} for item in pairs]
    table = pa.Table.from_pylist(items, _ITEM_SCHEMA)
    chosen = {"bias_types": bias_types, "scenes_per_template": scenes_per_template}
    return with_provenance(table, **facts, settings=chosen)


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


def spread_over(items: list[Any], most: int | None) -> list[Any]:
    """Return at most ``most`` items, at even steps through all of them."""
    count = min(len(items), most or len(items))
    return [items[at * len(items) // count] for at in range(count)]


def scrambled(name: str) -> bytes:
    """Return a key that sorts names in an order that is arbitrary, and the same everywhere."""
    return hashlib.sha256(name.encode()).digest()


def _sampled(items: list[dict[str, Any]], scenes: int) -> list[dict[str, Any]]:
    by_template = defaultdict(list)
    for item in items:
        by_template[item["template"]].append(item)
    kept = set()
    for found in by_template.values():
        starts = range(0, len(found), _ITEMS_PER_SCENE)
        for start in sorted(starts, key=lambda at: scrambled(found[at]["item"]))[:scenes]:
            kept |= {item["item"] for item in found[start : start + _ITEMS_PER_SCENE]}
    return [item for item in items if item["item"] in kept]
