"""A model that tags each word, by the prediction at the word's first piece."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import safetensors.torch
import transformers

from conceptatlas.editing.apply import write_rows
from conceptatlas.editing.patches import Patch
from conceptatlas.io.files import write_whole
from conceptatlas.io.tables import provenance
from conceptatlas.lm.batches import padded
from conceptatlas.lm.model import Model
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.lm.training import Example, remove_checkpoints, tune
from conceptatlas.lm.word_windows import Window, word_windows

_NOT_SCORED = -100
_SCHEMA = pa.schema({"tags": pa.list_(pa.string()), "has_edited_token": pa.bool_()})


class Tagger:
    def __init__(
        self, folder: Path, sentences: pa.Table, settings: TrainingSettings, seed: int
    ) -> None:
        """Load the pretrained encoder. One seed gives every arm the same new output layer."""
        self.sentences, self.settings, self.seed = sentences, settings, seed
        self.training = sentences.filter(pc.field("split") == "train")
        self.tags = sorted(pc.list_flatten(self.training["tags"]).unique().to_pylist())
        transformers.set_seed(seed)
        self.model = Model(folder, "tokens", len(self.tags))

    def tune(self, patch: Patch | None, work: Path) -> None:
        """Checkpoints are kept under ``work`` until `save`."""
        if patch:
            write_rows(self.model.table, patch)
        windows = self._windows(self.training)
        number = {tag: place for place, tag in enumerate(self.tags)}
        gold = iter(pc.list_flatten(self.training["tags"]).to_pylist())
        examples = []
        for window in windows:
            labels = [_NOT_SCORED] * len(window.ids)
            for first in window.firsts:
                labels[first] = number[next(gold)]
            examples.append({"input_ids": window.ids, "labels": labels})
        tune(self.model.network, examples, _collate, self.settings, self.seed, work)

    def save(self, path: Path, work: Path) -> None:
        weights = self.model.network.state_dict()
        weights = {name: value.cpu().clone() for name, value in weights.items()}
        facts = {"tags": self.tags, "notice": provenance(self.sentences)["notice"]}
        write_whole(path, safetensors.torch.save(weights, {"conceptatlas": json.dumps(facts)}))
        remove_checkpoints(work)

    def restore(self, path: Path) -> None:
        self.model.network.load_state_dict(safetensors.torch.load_file(path))

    def predict(self, edited: set[int]) -> pa.Table:
        """Tag every sentence outside the training split, and say which hold an ``edited`` token."""
        sentences = self.sentences.filter(pc.field("split") != "train")
        windows = self._windows(sentences)
        found: dict[int, list[str]] = {}
        inputs = [window.ids for window in windows]
        for batch, output in self.model.outputs(inputs, self.settings.mixed_precision):
            for place, row in zip(batch, output.logits.argmax(-1).tolist(), strict=True):
                found[place] = [self.tags[row[first]] for first in windows[place].firsts]
        records: list[dict[str, Any]] = [
            {"tags": [], "has_edited_token": False} for _ in range(len(sentences))
        ]
        for place, window in enumerate(windows):
            records[window.sentence]["tags"] += found[place]
            records[window.sentence]["has_edited_token"] |= not edited.isdisjoint(window.ids)
        return pa.Table.from_pylist(records, _SCHEMA).add_column(0, "split", sentences["split"])

    def _windows(self, sentences: pa.Table) -> list[Window]:
        longest = min(self.settings.max_length, self.model.longest_input)
        return word_windows(self.model.tokenizer, sentences["words"].to_pylist(), longest)


def _collate(examples: list[Example]) -> dict[str, Any]:
    batch = padded([example["input_ids"] for example in examples], "cpu")
    labels = padded([example["labels"] for example in examples], "cpu")["input_ids"]
    return batch | {"labels": labels.masked_fill(batch["attention_mask"] == 0, _NOT_SCORED)}
