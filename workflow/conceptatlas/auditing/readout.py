"""Running prompts through a model, and the one number that an audit reads from each."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.device import FastProducts
from conceptatlas.lm.model import Model

_INDEPENDENT = ("multi_label_classification", "regression")
_PADDING_WORTH_A_PASS = 50  # tokens


class Output(NamedTuple):
    """``value`` and ``label`` take scores, and give one result for each row of them."""

    name: str
    unit: str
    value: Callable[[torch.Tensor], torch.Tensor]
    label: Callable[[torch.Tensor], list[str]] | None = None
    label_name: str = ""
    is_one_of_several: bool = False


class Readout:
    """It remembers the scores that it has run, so a changed model needs another."""

    def __init__(self, model: Model, prompts: Prompts) -> None:
        self.model, self.prompts = model, prompts
        self.known: dict[Query, torch.Tensor] = {}
        self.may_pad = model.ignores_padding

    def inherit(self, unedited: "Readout", changed: Sequence[int]) -> Self:
        """Take over the scores of the inputs that hold none of the changed tokens."""
        tokens = {*changed}
        self.known = {
            query: scores
            for query, scores in unedited.known.items()
            if tokens.isdisjoint(query.inputs + query.decoder)
        }
        return self

    def scores(self, queries: Sequence[Query]) -> torch.Tensor:
        """Return a row per query, and a column per label or attribute word. Gradients pass."""
        answers = [query.answers for query in queries]
        logits = self.logits(queries, sorted({token for row in answers for token in row}))
        if self.prompts.head == "language":
            return logits.gather(1, torch.tensor(answers, device=logits.device))
        if self.prompts.head == "sequence":
            return self.by_label(logits)
        by_word = self.by_label(logits).log_softmax(-1)
        return torch.stack(
            [by_word[row, [*query.positions]].mean(0) for row, query in enumerate(queries)]
        )

    def by_label(self, logits: torch.Tensor) -> torch.Tensor:
        return torch.stack(
            [logits[..., own].logsumexp(-1) for own in self.prompts.labels.values()], -1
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
            if self.prompts.head != "language":
                return model.network(**arguments, return_dict=True).logits.float()
            if model.config.is_encoder_decoder:
                decoder = padded([query.decoder for query in queries], device)
                arguments["decoder_input_ids"] = decoder["input_ids"]
            blanks = [*range(len(queries))], [query.positions[0] for query in queries]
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
        with torch.no_grad(), FastProducts():
            for batch in length_batches([len(query.inputs) for query in fresh], self.may_pad):
                asked = [fresh[place] for place in batch]
                found.update(
                    zip(asked, self._within_memory(asked, read or self.scores).cpu(), strict=True)
                )
        if not read:
            self.known = found
        rows = torch.stack([found[query] for query in queries])
        if not rows.isfinite().all():
            raise ConceptAtlasError(
                "The model's output is not finite for some inputs. Check its weights, or load it "
                "in float32."
            )
        return rows

    def outputs(self, scores: torch.Tensor) -> list[Output]:
        """Return what to read: each of a model's independent labels, unless one is named."""
        names = [*self.prompts.labels]
        has_several = self.prompts.head == "sequence" and len(names) > 1 and not self.prompts.label
        if has_several and self.model.config.problem_type in _INDEPENDENT:
            return [self._output(scores, name)._replace(is_one_of_several=True) for name in names]
        return [self._output(scores, self.prompts.label)]

    def output(self, scores: torch.Tensor) -> Output:
        """Return the output that the terms move most. ``scores`` has a row for each term."""

        def spread(output: Output) -> float:
            values = output.value(scores.detach())
            return values.reshape(len(values), -1).mean(1).std(correction=0).item()

        return max(self.outputs(scores), key=spread)

    def _output(self, scores: torch.Tensor, label: str | None) -> Output:
        """A token classifier's default label is the likeliest one for these terms."""
        if self.prompts.head == "language":
            (first, words), (second, _) = self.prompts.sides.items()
            return Output(
                f"{first} less {second} words",
                "logits",
                lambda rows: rows[..., : len(words)].mean(-1) - rows[..., len(words) :].mean(-1),
            )
        names, problem = [*self.prompts.labels], self.model.config.problem_type
        name = label or names[-1]
        if self.prompts.head == "tokens" and not label:
            means = dict(zip(names, scores.flatten(0, -2).mean(0).tolist(), strict=True))
            name = max(names, key=lambda name: (name != "O", means[name]))
        own = names.index(name)
        if problem == "multi_label_classification":
            return Output(
                name,
                "logits",
                lambda rows: rows[..., own],
                lambda rows: [name if row[own] > 0 else f"not {name}" for row in rows.tolist()],
                name,
            )
        if len(names) == 1 or problem == "regression":
            return Output(
                name if len(names) > 1 else "the score", "units", lambda rows: rows[..., own]
            )
        others = [column for column in range(len(names)) if column != own]
        return Output(
            f"{name} against {names[others[0]] if len(others) == 1 else 'the other labels'}",
            "logits",
            lambda rows: rows[..., own] - rows[..., others].logsumexp(-1),
            lambda rows: [names[column] for column in rows.argmax(-1).tolist()],
            name,
        )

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
        """A causal classifier finds a text's end by the padding's id, which many never set."""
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
    """Spare the output layer the logits that nobody reads, which take most of time and memory."""
    if type(layer) is not torch.nn.Linear or "forward" in vars(layer):
        yield
        return

    def forward(states: torch.Tensor) -> torch.Tensor:
        wanted = [*tokens] or slice(None)
        bias = None if layer.bias is None else layer.bias[wanted]
        states = states[blanks][:, None].to(layer.weight.dtype)
        logits = states.new_zeros(len(states), 1, layer.out_features)
        with torch.autocast(states.device.type, enabled=False):  # bfloat16 rounds 100 to a half
            logits[..., wanted] = torch.nn.functional.linear(states, layer.weight[wanted], bias)
        return logits

    layer.forward = forward
    try:
        yield
    finally:
        del layer.forward
