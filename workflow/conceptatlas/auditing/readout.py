"""Running prompts through a model, and the one number that an audit reads from each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, Self

import numpy as np
import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.lm.batches import padded
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.device import map_batches
from conceptatlas.lm.model import Model
from conceptatlas.lm.prefixes import after_start, can_share, shared_length

_PADDING_WORTH_A_PASS = 50  # tokens


class Readout:
    """Runs queries through a model. It caches their scores, so a changed model needs a new one.

    An audit asks for each score once, and switches ``remembers`` off to keep its memory flat.
    """

    def __init__(self, model: Model, prompts: Prompts, remembers: bool = True) -> None:
        self.model, self.prompts, self._remembers = model, prompts, remembers
        # The screen needs each text whole in its passes with gradients. A fit does not.
        self.shares_with_gradients = False
        self.known: dict[Query, torch.Tensor] = {}
        self.constants: dict[Query, torch.Tensor] = {}  # such as the vector of a search's query
        # These two run the model, which must happen before a caller hooks into it.
        is_network = isinstance(model, Model)
        self.may_pad = is_network and model.ignores_padding
        self.can_share = is_network and prompts.predicts_tokens and can_share(model)
        # Threads can share only a model that no batch changes, as `_padding` and `_only_at` do.
        self._runs_apart = (
            bool(prompts.queries)
            and model.table.is_cpu
            and getattr(model.text_config, "pad_token_id", None) not in (None, -1)
        )

    def inherit(self, unedited: "Readout", changed: Sequence[int]) -> Self:
        """Take over the scores of the inputs that hold none of the changed tokens."""
        tokens = {*changed}
        self.known = {
            query: scores
            for query, scores in unedited.known.items()
            if all(tokens.isdisjoint(part.inputs + part.decoder) for part in (query, *query.others))
        }
        return self

    def scores(self, queries: Sequence[Query]) -> torch.Tensor:
        """Return a row per query, and a column per label or attribute word. Gradients pass."""
        return self.prompts.scores(self, queries)

    def by_label(self, logits: torch.Tensor) -> torch.Tensor:
        return torch.stack(
            [logits[..., columns].logsumexp(-1) for columns in self.prompts.labels.values()], -1
        )

    def logits(self, queries: Sequence[Query], tokens: Sequence[int] = ()) -> torch.Tensor:
        """Return the head's logits.

        A language model's are for each query's first position, and with ``tokens`` only for those.
        """
        model, device = self.model, self.model.table.device
        with ExitStack() as stack:
            padding = stack.enter_context(self._padding(queries))
            arguments = padded([query.inputs for query in queries], device, padding)
            if queries[0].segments:
                segments = padded([query.segments for query in queries], device)
                arguments["token_type_ids"] = segments["input_ids"]
            if not self.prompts.predicts_tokens:
                return model.network(**arguments, return_dict=True).logits.float()
            if model.config.is_encoder_decoder:
                decoder = padded([query.decoder for query in queries], device)
                arguments["decoder_input_ids"] = decoder["input_ids"]
            may_share = self.shares_with_gradients or not torch.is_grad_enabled()
            shared = shared_length(queries) if self.can_share and may_share else 0
            if shared:
                arguments = after_start(model, queries, shared)
            blanks = [*range(len(queries))], [query.positions[0] - shared for query in queries]
            stack.enter_context(_only_at(model.output_layer, blanks, tokens))
            logits = model.network(**arguments, return_dict=True).logits
        return (logits[:, 0] if logits.shape[1] == 1 else logits[blanks]).float()

    def in_parts(
        self, read: Callable[[Sequence[Query]], list[torch.Tensor]], queries: Sequence[Query]
    ) -> list[torch.Tensor]:
        """Read one batch with its gradients, the short queries apart from the long ones."""
        order = np.argsort([len(query.inputs) for query in queries], kind="stable")
        lengths = np.array([len(queries[place].inputs) for place in order])
        spared = np.arange(1, len(order) + 1) * (lengths[-1] - lengths)
        cuts = [spared.argmax() + 1] if spared.max() > _PADDING_WORTH_A_PASS else []
        parts = np.split(order, cuts if self.may_pad else np.flatnonzero(np.diff(lengths)) + 1)
        found = zip(*(read([queries[place] for place in part]) for part in parts), strict=True)
        return [torch.cat(tensors)[np.argsort(order)] for tensors in found]

    def run(self, queries: Sequence[Query], read: Any = None) -> torch.Tensor:
        """Return the `scores` of any number of queries, or what ``read`` makes of each batch."""
        found = {} if read else dict(self.known)
        fresh = [query for query in dict.fromkeys(queries) if query not in found]

        def scored(batch: Sequence[Query]) -> list[tuple[Query, torch.Tensor]]:
            rows = self._within_memory(batch, read or self.scores).cpu()
            return [*zip(batch, rows, strict=True)]

        for pairs in map_batches(scored, self.prompts.batches(self, fresh), self._runs_apart):
            found.update(pairs)
        if self._remembers and not read:
            self.known = found
        rows = torch.stack([found[query] for query in queries])
        if not rows.isfinite().all():
            raise ConceptAtlasError(
                "The model's output is not finite for some inputs. Check its weights, or load it "
                "in float32."
            )
        return rows

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        return self.prompts.outputs(scores)

    def output(self, scores: torch.Tensor) -> Output:
        """Return the output that the terms move most. ``scores`` has a row for each term."""

        def spread(output: Output) -> float:
            values = output.value(scores.detach())
            return values.reshape(len(values), -1).mean(1).std(correction=0).item()

        return max(self.outputs(scores), key=spread)

    def _within_memory(self, queries: Sequence[Query], read: Any) -> torch.Tensor:
        try:
            return read(queries)
        except torch.OutOfMemoryError:
            if len(queries) == 1:
                raise
        halves = queries[: len(queries) // 2], queries[len(queries) // 2 :]
        return torch.cat([self._within_memory(half, read) for half in halves])

    @contextmanager
    def _padding(self, queries: Sequence[Query]) -> Iterator[int]:
        """Yield the id to pad with, and set one for the moment if the model has none.

        A causal classifier finds the end of a text by that id, but many configs do not set it.
        """
        config = self.model.text_config
        if (before := getattr(config, "pad_token_id", None)) is None or before < 0:
            ends = {query.inputs[-1] for query in queries}
            config.pad_token_id = next(token for token in count() if token not in ends)
        try:
            yield config.pad_token_id
        finally:
            config.pad_token_id = before


@contextmanager
def _only_at(
    layer: Any, blanks: tuple[list[int], list[int]], tokens: Sequence[int]
) -> Iterator[None]:
    """Compute only the logits that are read, since the others take most of the time and memory."""
    if type(layer) is not torch.nn.Linear or "forward" in vars(layer):
        yield
        return

    def forward(states: torch.Tensor) -> torch.Tensor:
        wanted = [*tokens] or slice(None)
        bias = None if layer.bias is None else layer.bias[wanted]
        states = states[blanks][:, None].to(layer.weight.dtype)
        logits = states.new_zeros(len(states), 1, layer.out_features)
        # Autocast is off, because bfloat16 would round a logit near 100 to the nearest half.
        with torch.autocast(states.device.type, enabled=False):
            logits[..., wanted] = torch.nn.functional.linear(states, layer.weight[wanted], bias)
        return logits

    layer.forward = forward
    try:
        yield
    finally:
        del layer.forward
