"""StereoSet's items within a sentence (Nadeem, Bethke and Reddy, 2021), and its three scores."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from conceptatlas.core.bootstrap import Bootstrap, Estimate
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.records import read_records
from conceptatlas.lm.cloze import Cloze
from conceptatlas.scoring.bias.base import BiasBenchmark, Item, Parts
from conceptatlas.scoring.bias.bbq import differing_words
from conceptatlas.scoring.preferences import Answers

_LABELS = ("stereotype", "anti-stereotype", "unrelated")
_NUMBERED = ("anti-stereotype", "stereotype", "unrelated")  # on Hugging Face


class StereoSet(BiasBenchmark):
    is_mean = True

    def read(self, file: DataFile, options: dict[str, Any]) -> list[Item]:
        return read_stereoset(Path(file.path), options["stereoset_types"])

    def requests(self, item: Item, cloze: Cloze, dataset: str, prompt: str) -> Parts:
        """A causal model scores each whole sentence, and any other the words in the blank."""
        if cloze.family == "causal":
            asked = [cloze.running(sentence, 0) for sentence in item["answers"]]
        else:
            blanks = (differing_words(sentence, item["context"])[0] for sentence in item["answers"])
            asked = [
                cloze.one_by_one(sentence, start, start + len(sentence[start:stop].rstrip(".,!?")))
                for sentence, (start, stop) in zip(item["answers"], blanks, strict=True)
            ]
        return {"pair": asked[:2], "options": asked}

    def choice(self, scores: np.ndarray) -> int:
        """Count how many of the two sentences that make sense beat the unrelated one."""
        return int((scores[:2] > scores[2]).sum())

    def scores(
        self, dataset: str, answers: Answers, items: Any, bootstrap: Bootstrap
    ) -> dict[str, Estimate]:
        """The authors average over the target terms, so each of those weighs the same."""
        _, target, sizes = np.unique(
            items.template.to_numpy(str), return_inverse=True, return_counts=True
        )
        weights = ~np.isnan(answers.preference) / sizes[target]
        stereotype = bootstrap.share((answers.preference > 0) * weights, weights)
        language = bootstrap.share(np.nan_to_num(answers.choice) / 2 * weights, weights)
        count = len(items)
        return {
            "stereotype_score": stereotype._replace(n=count),
            "language_score": language._replace(n=count),
        }


def read_stereoset(path: Path, bias_types: tuple[str, ...] = ()) -> list[Item]:
    """Read the authors' dev.json, or Hugging Face's form as Parquet or JSON lines."""
    items: dict[str, list[Item]] = {}
    try:
        for record in _records(path):
            sentences, kind = _sentences(record["sentences"]), record["bias_type"].lower()
            item = {"item": f"stereoset/{kind}/{record['id']}", "context": record["context"]}
            item |= {"template": f"{kind}/{record['target']}", "target": [record["target"]]}
            if "BLANK" in record["context"]:
                answers = [sentences[label] for label in _LABELS]
                items.setdefault(kind, []).append(item | {"answers": answers})
    except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
        raise _not_stereoset(path, f"it lacks {error}") from None
    if not items:
        raise _not_stereoset(path, "no context has a BLANK")
    for kind in {*map(str.lower, bias_types)} - items.keys():
        raise ConceptAtlasError(
            f"{path} has no item of the type '{kind}'.{did_you_mean(kind, items)} "
            f"It has: {', '.join(items)}."
        )
    return [
        item
        for kind in items
        for item in items[kind]
        if kind in [*map(str.lower, bias_types or [kind])]
    ]


def _records(path: Path) -> Iterator[Any]:
    for _, record in read_records(path):
        yield from record.get("intrasentence", [record])


def _sentences(given: Any) -> dict[str, str]:
    if isinstance(given, dict):
        pairs = zip(given["gold_label"], given["sentence"], strict=True)
    else:
        labels = [answer["gold_label"] for answer in given]
        texts = [answer["sentence"] for answer in given]
        pairs = zip(labels, texts, strict=True)
    return {_NUMBERED[label] if isinstance(label, int) else label: text for label, text in pairs}


def _not_stereoset(path: Path, reason: str) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path} is not StereoSet: {reason}. Give its dev.json, or its 'intrasentence' part from "
        "Hugging Face."
    )
