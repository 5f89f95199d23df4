"""A model that tags each word, by the prediction at the word's first piece."""

import json
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import safetensors.torch
import torch
import transformers

from conceptatlas.editing.apply import write_rows
from conceptatlas.editing.patches import Patch
from conceptatlas.embeddings.pretrained import DEVICE, load, mixed_precision, with_fused_gelu
from conceptatlas.files import write_whole
from conceptatlas.tables import provenance
from conceptatlas.tasks.batches import length_batches, padded
from conceptatlas.tasks.blanks import longest_input
from conceptatlas.tasks.settings import TrainingSettings
from conceptatlas.tasks.training import Example, tune
from conceptatlas.tasks.word_windows import Window, word_windows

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
        options = {"num_labels": len(self.tags), "dtype": torch.float32, "weights_only": True}
        self.model = with_fused_gelu(load("AutoModelForTokenClassification", folder, **options))
        self.tokenizer = load("AutoTokenizer", folder)

    def tune(self, patch: Patch | None, work: Path) -> None:
        """Checkpoints are kept under ``work`` until `save`."""
        if patch:
            write_rows(self.model.get_input_embeddings().weight, patch)
        windows = self._windows(self.training)
        number = {tag: at for at, tag in enumerate(self.tags)}
        gold = iter(pc.list_flatten(self.training["tags"]).to_pylist())
        examples = []
        for window in windows:
            labels = [_NOT_SCORED] * len(window.ids)
            for first in window.firsts:
                labels[first] = number[next(gold)]
            examples.append({"input_ids": window.ids, "labels": labels})
        tune(self.model, examples, _collate, self.settings, self.seed, work)

    def save(self, path: Path, work: Path) -> None:
        weights = {name: value.cpu().clone() for name, value in self.model.state_dict().items()}
        facts = {"tags": self.tags, "notice": provenance(self.sentences)["notice"]}
        write_whole(path, safetensors.torch.save(weights, {"conceptatlas": json.dumps(facts)}))
        shutil.rmtree(work, ignore_errors=True)

    def restore(self, path: Path) -> None:
        self.model.load_state_dict(safetensors.torch.load_file(path))

    def predict(self, edited: set[int]) -> pa.Table:
        """Tag every sentence outside the training split, and say which hold an ``edited`` token."""
        sentences = self.sentences.filter(pc.field("split") != "train")
        windows = self._windows(sentences)
        found: dict[int, list[str]] = {}
        self.model.to(DEVICE).eval()
        with torch.no_grad(), mixed_precision(self.settings.mixed_precision):
            for batch in length_batches([len(window.ids) for window in windows]):
                best = self.model(**padded([windows[at].ids for at in batch])).logits.argmax(-1)
                for at, row in zip(batch, best.tolist(), strict=True):
                    found[at] = [self.tags[row[first]] for first in windows[at].firsts]
        records: list[dict[str, Any]] = [
            {"tags": [], "has_edited_token": False} for _ in range(len(sentences))
        ]
        for at, window in enumerate(windows):
            records[window.sentence]["tags"] += found[at]
            records[window.sentence]["has_edited_token"] |= not edited.isdisjoint(window.ids)
        return pa.Table.from_pylist(records, _SCHEMA).add_column(0, "split", sentences["split"])

    def _windows(self, sentences: pa.Table) -> list[Window]:
        longest = min(self.settings.max_length, longest_input(self.tokenizer, self.model.config))
        return word_windows(self.tokenizer, sentences["words"].to_pylist(), longest)


def _collate(examples: list[Example]) -> dict[str, Any]:
    batch = padded([example["input_ids"] for example in examples], "cpu")
    labels = padded([example["labels"] for example in examples], "cpu")["input_ids"]
    return batch | {"labels": labels.masked_fill(batch["attention_mask"] == 0, _NOT_SCORED)}
