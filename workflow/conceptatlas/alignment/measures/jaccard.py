"""The neighbours that both models give a token, over those that either gives it."""

import numpy as np

from conceptatlas.alignment.measures import alignment


def per_token(first: alignment.Neighbourhoods, second: alignment.Neighbourhoods) -> np.ndarray:
    common = alignment.per_token(first, second)
    return common / (2 - common)
