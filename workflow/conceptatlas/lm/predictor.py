"""A language model's log-probabilities, in two halves.

The first half ends just before the output layer. An edit changes it only for the inputs that hold
an edited token, so all other inputs keep the unedited model's states and are not run again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.lm.batches import padded
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Model

_LOGITS_PER_BATCH = 2**22


class Predictor:
    def __init__(self, model: Model, use_mixed_precision: bool = False) -> None:
        model.network.to(model.device)
        self.output_was_tied = model.untie_output()
        self.model, self.output = model, model.output_layer
        self.use_mixed_precision = False
        self._check_halves()
        self.use_mixed_precision = use_mixed_precision

    def tables(self, tied_output: str) -> list[torch.Tensor]:
        """Return the matrices that an edit is written to."""
        follows = self.output_was_tied and tied_output == "follow"
        return [self.model.table, self.output.weight] if follows else [self.model.table]

    def states(self, queries: Sequence[Query]) -> np.ndarray:
        """Return what enters the output layer: a row per query and position, in order."""
        starts = np.cumsum([0, *(len(query.positions) for query in queries)])
        states = np.empty((starts[-1], self.output.weight.shape[1]), np.float32)
        entering: list[torch.Tensor] = []

        def intercept(_: Any, arguments: tuple[torch.Tensor, ...]) -> torch.Tensor:
            entering.append(arguments[0])
            return arguments[0][:, :1]  # the other logits would be wasted

        with self.output.register_forward_pre_hook(intercept):
            for batch, _ in self.model.outputs(
                queries, self.use_mixed_precision, self._arguments, lambda query: len(query.inputs)
            ):
                if not entering:  # MobileBERT uses the layer's weight, and never calls the layer
                    raise self._unsupported("computes its logits without its output layer")
                for place, rows in zip(batch, entering.pop().float().cpu().numpy(), strict=True):
                    states[starts[place] : starts[place + 1]] = rows[list(queries[place].positions)]
        return states

    def log_probabilities(
        self, states: np.ndarray, rows: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return the log-probability of each target, given its row of ``states``."""
        found, step = np.empty(len(rows)), max(1, _LOGITS_PER_BATCH // len(self.output.weight))
        with torch.no_grad():
            for start in range(0, len(states), step):
                logits = self.output(
                    torch.tensor(states[start : start + step], device=self.model.device)
                )
                wanted = np.flatnonzero((rows >= start) & (rows < start + step))
                chosen = self._finished(logits).log_softmax(-1)[
                    rows[wanted] - start, targets[wanted]
                ]
                found[wanted] = chosen.cpu().numpy()
        return found

    def _finished(self, logits: torch.Tensor) -> torch.Tensor:
        """Do what Gemma, Cohere and Granite do after the output layer."""
        config = self.model.text_config
        scale = getattr(config, "logit_scale", None)
        divisor = getattr(config, "logits_scaling", None)
        cap = getattr(config, "final_logit_softcapping", None)
        logits = logits * (scale or 1) / (divisor or 1) if scale or divisor else logits
        return cap * torch.tanh(logits / cap) if cap else logits

    def _arguments(self, queries: Sequence[Query]) -> dict[str, torch.Tensor]:
        arguments = padded([query.inputs for query in queries], self.model.device)
        if self.model.config.is_encoder_decoder:
            decoder = padded([query.decoder for query in queries], self.model.device)
            arguments["decoder_input_ids"] = decoder["input_ids"]
        return arguments

    def _check_halves(self) -> None:
        probe = [Query((5, 6, 7), (5, 6), (1,))]
        whole = (
            self.model.forward(self._arguments(probe)).logits[0, 1].log_softmax(-1).cpu().numpy()
        )
        targets = np.arange(len(whole))
        halves = self.log_probabilities(self.states(probe), np.zeros_like(targets), targets)
        if not np.allclose(whole, halves, atol=1e-2):
            raise self._unsupported("changes its logits after the output layer")

    def _unsupported(self, reason: str) -> ConceptAtlasError:
        return ConceptAtlasError(
            f"This {self.model.architecture} {reason}, so its probabilities cannot be read here. "
            "Choose another model."
        )
