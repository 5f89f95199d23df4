"""The input of an edit method that learns: a model, terms, and sentences kept out of the proof."""

from dataclasses import dataclass

import numpy as np

from conceptatlas.auditing.kinds import prompts_of_head
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.auditing.swaps import Grid, grids, read_materials
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.bystanders import Bystanders
from conceptatlas.lm.model import Model


@dataclass(frozen=True)
class Fitting:
    readout: Readout  # with any new tokens, and the attribute words for fitting
    unedited: Prompts  # the same without the new tokens
    grid: Grid
    token_ids: np.ndarray
    bystanders: list[Bystanders]
    between_groups: bool = False


def fitting_for_tokens(model: Model, token_ids: np.ndarray, texts: list[str]) -> Fitting:
    """Use an experiment's tokens as the terms of a fit.

    A token that is only a piece of a word cannot fill a template, so it is not used as a term.
    """
    prompts = prompts_of_head(model, SwapSettings(), "fit")
    spelt = zip(token_ids, texts, prompts.pieces(texts), strict=True)
    words = [text for token, text, pieces in spelt if pieces == (token,)]
    if len(words) < 2:
        raise ConceptAtlasError(
            "A method that learns needs two whole words among the tokens. Add some with 'add'."
        )
    (grid,) = grids(read_materials(SwapSettings(terms=words)), prompts, "fit")
    return Fitting(Readout(model, prompts), prompts, grid, token_ids.copy(), [])
