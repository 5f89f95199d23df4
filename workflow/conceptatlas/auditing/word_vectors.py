"""The row that a word of several pieces would have if it had a token of its own.

A model joins a word's pieces in its layers. So each word is run alone, and a linear map takes its
hidden state back to the input table. The map is fitted on words that do have a row. The mean of
the pieces does much worse: it puts "tedious" beside "Ted".
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.lm.batches import length_batches, padded
from conceptatlas.lm.device import FastProducts
from conceptatlas.lm.model import Model
from conceptatlas.lm.word_windows import frame_of

_WORDS_FITTED, _RIDGE, _MOST_PIECES = 1500, 0.1, 12
_DEPTH = 2 / 3  # The last layers of a classifier keep little but its labels.


class WordVectors:
    def __init__(self, model: Model, table: np.ndarray, whole_words: Sequence[int]) -> None:
        self._model, self._table = model, table
        self._fitted = spread_over(whole_words, _WORDS_FITTED)

    def of(self, spellings: Sequence[tuple[int, ...]]) -> np.ndarray:
        states, (state_mean, weights, row_mean) = self._states(spellings), self._map
        return ((states - state_mean) @ weights + row_mean).astype(np.float32)

    @cached_property
    def _map(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        states = self._states([(token,) for token in self._fitted]).astype(np.float64)
        rows, centred = self._table[self._fitted], states - states.mean(axis=0)
        products = centred.T @ centred
        products += (_RIDGE * products.diagonal().mean() + 1e-12) * np.eye(len(products))
        return states.mean(axis=0), np.linalg.solve(products, centred.T @ rows), rows.mean(axis=0)

    def _states(self, spellings: Sequence[tuple[int, ...]]) -> np.ndarray:
        """Return the mean hidden state of each word's pieces."""
        model = self._model
        found: dict[int, np.ndarray] = {}
        opening, closing = frame_of(model.tokenizer, model.start_token)
        inputs = [(*opening, *pieces[:_MOST_PIECES], *closing) for pieces in spellings]
        network = model.network
        encoder = network.get_encoder() if model.config.is_encoder_decoder else network.base_model
        for batch in length_batches([*map(len, inputs)], may_pad=False):
            arguments = padded([inputs[place] for place in batch], model.table.device)
            with torch.no_grad(), FastProducts():
                layers = encoder(**arguments, output_hidden_states=True).hidden_states
            states = layers[round(_DEPTH * (len(layers) - 1))].float()
            pieces = slice(len(opening), len(inputs[batch[0]]) - len(closing))
            found |= zip(batch, states[:, pieces].mean(1).cpu().numpy(), strict=True)
        return np.array([found[place] for place in range(len(inputs))])
