"""The input of an edit method that learns: a model, terms, and sentences kept out of the proof."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import torch

from conceptatlas.auditing.kinds.language import Language
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.auditing.swaps import Grid, grids, read_materials
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.bystanders import Bystanders
from conceptatlas.lm.device import FastProducts
from conceptatlas.lm.model import Model

Labels = Mapping[str, Mapping[str, bool]]
"""For each template, whether each of some labels applies to it."""


def are_flags(labels: Labels) -> bool:
    """Whether a text can have none of the labels. Then a plain sentence ought to have none."""
    return any(not any(applies.values()) for applies in labels.values())


@dataclass(frozen=True)
class Fitting:
    readout: Readout  # with any new tokens, and the attribute words for fitting
    unedited: Prompts  # the same without the new tokens
    grid: Grid
    token_ids: np.ndarray
    language: Readout | None = None  # for the plain predictions of a language or chat model
    bystanders: Sequence[Bystanders] = ()
    between_groups: bool = False
    labels: Labels = field(default_factory=dict)
    plurals: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by the term's place
    is_a_concept: bool = False
    ignoring: Sequence[str] = ()  # templates whose output must be as it is without the term


@contextmanager
def without(offsets: torch.Tensor) -> Iterator[None]:
    """Run the model as it was before the edit."""
    with torch.no_grad(), FastProducts():
        learnt = offsets.clone()
        offsets.zero_()
        yield
        offsets.copy_(learnt)


def fitting_for_tokens(model: Model, token_ids: np.ndarray, texts: list[str]) -> Fitting:
    """Use an experiment's tokens as the terms of a fit.

    A token that is only a piece of a word cannot fill a template, so it is not used as a term.
    """
    prompts = Language(model, SwapSettings(), "fit")
    spelt = zip(token_ids, texts, prompts.pieces(texts), strict=True)
    words = [text for token, text, pieces in spelt if pieces == (token,)]
    if len(words) < 2:
        raise ConceptAtlasError(
            "A method that learns needs two whole words among the tokens. Add some with 'add'."
        )
    (grid,) = grids(read_materials(SwapSettings(terms=words)), prompts, "fit")
    readout = Readout(model, prompts)
    return Fitting(readout, prompts, grid, token_ids.copy(), language=readout)
