"""The labelled sentences as JSON lines, the form in which data sets for tagging are shared."""

import json
from pathlib import Path

import pyarrow as pa

from conceptatlas.io.files import written_whole


def write_sentences(sentences: list[list[str]], words: pa.Table, path: Path) -> None:
    """Write each sentence that has a label, with a list of labels for every word."""
    labelled: dict[int, list[set[str]]] = {}
    for row in words.select(["sentence", "position", "labels"]).to_pylist():
        own = labelled.setdefault(row["sentence"], [set() for _ in sentences[row["sentence"]]])
        own[row["position"]].update(row["labels"])
    with written_whole(path) as stream:
        for number, labels in labelled.items():
            line = {
                "sentence": number,
                "words": sentences[number],
                "labels": [*map(sorted, labels)],
            }
            stream.write(f"{json.dumps(line)}\n".encode())
