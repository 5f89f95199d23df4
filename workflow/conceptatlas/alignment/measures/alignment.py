"""The share of a token's neighbours that both models have (*Aligned at the Start*, table 3)."""

from typing import NamedTuple

import numpy as np


class Neighbourhoods(NamedTuple):
    vectors: np.ndarray  # the whole table
    token_ids: np.ndarray  # its rows of the shared tokens, in the same order for both models
    nearest: np.ndarray  # each shared token's k neighbours, as places in that order


def per_token(first: Neighbourhoods, second: Neighbourhoods) -> np.ndarray:
    merged = np.sort(np.hstack([first.nearest, second.nearest]), axis=1)
    return np.count_nonzero(merged[:, 1:] == merged[:, :-1], axis=1) / first.nearest.shape[1]
