"""Putting inputs of different lengths to a model, a batch at a time."""

import logging
import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from conceptatlas.lm.device import DEVICE

logger = logging.getLogger(__name__)

TOKENS_PER_BATCH = 16384 if DEVICE == "cuda" else 1024
_SECONDS_BETWEEN_REPORTS = 5


def length_batches(lengths: Sequence[int], may_pad: bool) -> Iterator[list[int]]:
    """Group positions in ``lengths`` so that little of a batch is padding, and log progress."""
    batch: list[int] = []
    reported = time.monotonic()
    for done, place in enumerate(np.argsort(lengths, kind="stable").tolist()):
        is_full = lengths[place] * (len(batch) + 1) > TOKENS_PER_BATCH
        if batch and (is_full or not (may_pad or lengths[place] == lengths[batch[0]])):
            yield batch
            batch = []
            if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                logger.info("%d of %d inputs", done, len(lengths))
                reported = time.monotonic()
        batch.append(place)
    if batch:
        yield batch


def padded(
    rows: Sequence[Sequence[int]], device: str = DEVICE, padding: int = 0
) -> dict[str, torch.Tensor]:
    """Pad on the right. The mask hides the padding, so for most heads any id serves."""
    width = max(map(len, rows))
    ids = [[*row, *[padding] * (width - len(row))] for row in rows]
    mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
    return {
        "input_ids": torch.tensor(ids, device=device),
        "attention_mask": torch.tensor(mask, device=device),
    }
