"""Each word occurrence's vector in the layers of a model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.layers.settings import ExtractionSettings
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.model import Model
from conceptatlas.lm.word_windows import Window, word_windows


class Batch(NamedTuple):
    rows: np.ndarray  # among the occurrences
    token_ids: np.ndarray  # -1 for a word of several pieces
    vectors: dict[int, np.ndarray]  # by layer


class Extractor:
    """Layer 0 is what enters the first block, and layer n what leaves the nth."""

    def __init__(self, folder: Path, settings: ExtractionSettings) -> None:
        self.settings, self.model = settings, Model(folder, "none")
        if self.model.family == "encoder_decoder" and settings.stack == "encoder":
            self.model.network = self.model.network.get_encoder()
        if settings.stack == "decoder" and self.model.family != "encoder_decoder":
            raise ConceptAtlasError(f"{folder} has only one stack of layers. Remove 'stack'.")
        self.blocks: Sequence[torch.nn.Module] = ()
        depth = len(self._states(probe := [[5, 6, 7, 8, 9]] * 2)) - 1
        self.blocks = self._blocks(depth, probe)
        self.layers = sorted(set(settings.layers or range(depth + 1)))
        if self.layers[-1] > depth:
            raise ConceptAtlasError(
                f"{folder} has no layer {self.layers[-1]}. Choose 'layers' from 0 to {depth}."
            )

    def batches(self, sentences: Sequence[list[str]], occurrences: pa.Table) -> Iterator[Batch]:
        """Yield every occurrence once, shortest sentences first."""
        windows, wanted = self._windows(sentences, occurrences)
        lengths = [len(window.ids) for window in windows]
        for batch in length_batches(lengths, self.model.ignores_padding):
            spans = [
                (row, place, windows[number].firsts[word], windows[number].stops[word])
                for place, number in enumerate(batch)
                for word, row in wanted[number]
            ]
            inputs = [windows[number].ids for number in batch]
            rows, places = np.array(spans)[:, 0], np.array(spans)[:, 1:]
            states = self._states(inputs)
            vectors = {
                layer: pool(states[layer], places, self.settings.pooling) for layer in self.layers
            }
            if not all(np.isfinite(values).all() for values in vectors.values()):
                raise ConceptAtlasError(
                    f"{self.model.config.name_or_path} gives vectors that are not finite. Switch "
                    "mixed_precision off, or check the model's weights."
                )
            tokens = [
                inputs[row][first] if stop == first + 1 else -1 for row, first, stop in places
            ]
            yield Batch(rows, np.array(tokens), vectors)

    def _windows(
        self, sentences: Sequence[list[str]], occurrences: pa.Table
    ) -> tuple[list[Window], list[list[tuple[int, int]]]]:
        """Return the windows that are needed, and in each the wanted words with their rows."""
        places = zip(
            *occurrences.select(["sentence", "position"]).to_pydict().values(), strict=True
        )
        row_of = {place: row for row, place in enumerate(places)}
        longest = min(self.settings.max_length, self.model.longest_input)
        longest -= self.settings.stack == "decoder"  # which puts its start in front
        # A causal model's first position has vectors of a kind of their own, whatever the word.
        start = self.model.start_token if self.model.family == "causal" else None
        windows, wanted, seen = [], [], [0] * len(sentences)
        for window in word_windows(self.model.tokenizer, sentences, longest, start):
            before, count = seen[window.sentence], len(window.firsts)
            rows = (row_of.get((window.sentence, before + word)) for word in range(count))
            if found := [(word, row) for word, row in enumerate(rows) if row is not None]:
                windows.append(window)
                wanted.append(found)
            seen[window.sentence] += count
        return windows, wanted

    def _blocks(self, depth: int, probe: list[list[int]]) -> Sequence[torch.nn.Module]:
        """Find the model's list of transformer blocks, so that their outputs can be read directly.

        The hidden states that a model returns are not always those outputs: the last often comes
        after a final norm. ALBERT has no such list, but its hidden states are the right ones.
        """
        network, shape = self.model.network, self._states(probe)[-1].shape
        is_decoder = (
            self.settings.stack == "decoder" or self.model.text_config is not self.model.config
        )
        for stack in (network.get_decoder() if is_decoder else network).modules():
            if isinstance(stack, torch.nn.ModuleList) and len(stack) == depth:
                self.blocks = stack
                if [state.shape for state in self._states(probe)] == [shape] * (depth + 1):
                    return stack
        return ()

    def _states(self, inputs: list[list[int]]) -> Sequence[torch.Tensor]:
        arguments: dict[str, Any] = padded(inputs) | {"output_hidden_states": not self.blocks}
        if is_decoder := self.settings.stack == "decoder":
            # The decoder is led through the sentence, and a piece is read where it goes in.
            start = self.model.config.decoder_start_token_id
            arguments["decoder_input_ids"] = padded([[start, *ids] for ids in inputs])["input_ids"]
        with _passing_through(self.blocks) as states:
            output = self.model.forward(arguments, self.settings.mixed_precision)
        if not self.blocks:
            states = output.decoder_hidden_states if is_decoder else output.hidden_states
        return [layer[:, int(is_decoder) :] for layer in states]


@contextmanager
def _passing_through(blocks: Sequence[torch.nn.Module]) -> Iterator[list[torch.Tensor]]:
    """Yield a list that gets what enters the first block, and what leaves each."""
    states: list[torch.Tensor] = []

    def enter(_: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> None:
        states.append((*arguments, *named.values())[0].clone())

    def leave(_: Any, __: Any, output: Any) -> None:
        states.append(output if torch.is_tensor(output) else output[0])

    with ExitStack() as hooks:
        for place, block in enumerate(blocks):
            if place == 0:
                hooks.enter_context(block.register_forward_pre_hook(enter, with_kwargs=True))
            hooks.enter_context(block.register_forward_hook(leave))
        yield states


def pool(states: torch.Tensor, places: np.ndarray, pooling: str) -> np.ndarray:
    """Return a vector for each place: a row of the batch, a first piece and the stop after it."""
    rows, firsts, stops = places.T
    if pooling != "mean":
        return states[rows, firsts if pooling == "first" else stops - 1].float().cpu().numpy()
    counts = stops - firsts
    starts = counts.cumsum() - counts
    pieces = np.arange(counts.sum()) + np.repeat(firsts - starts, counts)
    values = states[np.repeat(rows, counts), pieces].float().cpu().numpy()
    return np.add.reduceat(values, starts) / counts[:, None].astype(np.float32)
