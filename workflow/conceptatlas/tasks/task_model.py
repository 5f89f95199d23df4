"""A model that is tuned on one task: it classifies, gives a score, or points at an answer."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
import transformers

from conceptatlas.lm.device import DEVICE
from conceptatlas.lm.model import Model
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.lm.training import tune
from conceptatlas.scoring.tasks import SCORE, SPANS, Task
from conceptatlas.tasks.spans import QUESTIONS_AT_ONCE, best_answers, span_windows


class TaskModel:
    def __init__(self, folder: Path, task: Task, settings: TrainingSettings, seed: int) -> None:
        """One seed gives every arm the same new output layer, and the same order of examples."""
        self.task, self.settings, self.seed = task, settings, seed
        transformers.set_seed(seed)
        self.model = Model(
            folder, "spans" if task.outputs == SPANS else "sequence", task.outputs or 2
        )
        self.tokenizer = self.model.tokenizer
        self.tokenizer.padding_side = "right"
        # A causal model is read at its last token, which it finds by the padding.
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token
        self.model.text_config.pad_token_id = self.tokenizer.pad_token_id
        self._collate = transformers.DataCollatorWithPadding(self.tokenizer)
        self._encoding = {
            "max_length": min(settings.max_length, self.model.longest_input),
            "return_token_type_ids": getattr(self.model.config, "type_vocab_size", 0) > 1,
            "return_attention_mask": False,
            "split_special_tokens": True,
        }

    def tune(self, table: pa.Table, is_frozen: bool, work: Path) -> None:
        rows = table.filter(pc.field("split") == "train")
        if self.task.outputs == SPANS:
            windows = span_windows(self.tokenizer, rows, self._encoding)
            examples = [window.inputs | window.targets for window in windows]
        else:
            labels = map(float if self.task.outputs == SCORE else int, rows["label"].to_pylist())
            pairs = zip(self._inputs(rows), labels, strict=True)
            examples = [encoded | {"labels": label} for encoded, label in pairs]
        self.model.table.requires_grad = not is_frozen
        tune(self.model.network, examples, self._collate, self.settings, self.seed, work)

    def predict(self, table: pa.Table) -> pa.Table:
        """Return a row per development example: its ``outputs``, or its ``answer``."""
        rows = table.filter(pc.field("split") == "dev")
        if self.task.outputs != SPANS:
            return pa.table({"outputs": self._outputs(self._inputs(rows))})
        windows = span_windows(self.tokenizer, rows, self._encoding)
        outputs = self._outputs([window.inputs for window in windows])
        contexts = rows["second"].to_pylist()
        return pa.table(
            {"answer": best_answers(windows, outputs, contexts, self.task.may_lack_answer)}
        )

    def _inputs(self, rows: pa.Table) -> list[dict[str, Any]]:
        """Tokenise the examples into arrays.

        As lists of numbers, ReCoRD's million examples would take ten times the memory.
        """
        inputs, columns = [], [name for name in ("first", "second") if not rows[name].null_count]
        for part in rows.to_batches(QUESTIONS_AT_ONCE):
            texts = [part[column].to_pylist() for column in columns]
            if len(texts) == 2 and not self.tokenizer.num_special_tokens_to_add(pair=True):
                # This tokenizer puts no separator between two texts, so a line break parts them.
                texts[1] = [f"\n{text}" for text in texts[1]]
            encoded = self.tokenizer(*texts, truncation="longest_first", **self._encoding)
            inputs += [
                {key: np.array(values[row], np.int32) for key, values in encoded.items()}
                for row in range(len(part))
            ]
        return inputs

    def _outputs(self, inputs: list[dict[str, Any]]) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}
        for batch, output in self.model.outputs(
            inputs,
            self.settings.mixed_precision,
            lambda examples: self._collate(examples).to(DEVICE),
            lambda example: len(example["input_ids"]),
        ):
            if self.task.outputs == SPANS:
                output.logits = torch.stack([output.start_logits, output.end_logits], 1)
            found |= zip(batch, output.logits.float().cpu().numpy(), strict=True)
        return [found[place] for place in range(len(inputs))]
