"""An edit of some terms, from its settings to its patches."""

import copy
import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.swaps import grids, read_materials
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.debias.edit_settings import FitSettings
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.new_tokens import grow, with_new_tokens
from conceptatlas.editing.rows import choose_rows
from conceptatlas.editing.settings import Edit, MethodOptions, RowOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.lm.model import TYPES, Description, Model
from conceptatlas.lm.predictor import Predictor

logger = logging.getLogger(__name__)


class TermEdit:
    """Making one checks all that needs no weights. Pass ``tokens`` if they were chosen before."""

    def __init__(
        self, model: Description, settings: FitSettings, tokens: pa.Table | None = None
    ) -> None:
        materials, self.settings = read_materials(settings), settings
        if len(materials.sets) > 1:
            raise ConceptAtlasError("An edit equalises one set of terms. Give each its own.")
        if any(len(own) < 2 for own in materials.templates.values()):
            raise ConceptAtlasError(
                f"An edit is fitted on half of {materials.origin} and judged on the rest, and "
                "there is only one. Give 20 or more."
            )
        # A copy, since the model's tokenizer will grow and these are for the unedited one.
        self.fit, self.judge = (
            Prompts(copy.copy(model), settings, use) for use in ("fit", "judge")
        )
        (self.fitting_grid,) = grids(materials, self.fit, "fit")
        (self.judging_grid,) = grids(materials, self.judge, "judge")
        terms = self.judging_grid.terms
        for warning in (
            (*self.judge.warnings, *self.judging_grid.warnings) if tokens is None else ()
        ):
            logger.warning("%s", warning)
        if settings.between == "groups" and len({*terms.groups}) < 2:
            raise ConceptAtlasError(
                "'between: groups' needs terms in two groups or more. Give those."
            )
        templates = [*self.fitting_grid.templates, *self.judging_grid.templates]
        self.tokens = choose_rows(self.fit, terms, templates) if tokens is None else tokens
        self.token_ids = self.tokens["token_id"].to_numpy().copy()

    def prepare(self, model: Model) -> None:
        """Give the model its new tokens, and keep its output layer out of the edit."""
        model.round_as_stored()
        grow(model, self.tokens)
        if self.fit.head == "language":
            Predictor(model)  # which unties it, and refuses now what the proof could not read

    def edited_readout(self, model: Model, prompts: Prompts) -> Readout:
        return Readout(model, with_new_tokens(prompts, provenance(self.tokens)))

    def patches(self, model: Model, method: str, facts: dict[str, Any]) -> pa.Table:
        """Return one seed's edit and controls, for a model that has been prepared."""
        dtype = next((name for name in TYPES if TYPES[name] == model.table_type), None)
        embeddings, ids = model.embeddings(facts | {"dtype": dtype}), self.token_ids
        kept = np.union1d(embeddings.kept_ids, ids)
        is_kept = np.isin(np.arange(len(embeddings.tokens)), kept)
        reasons = pa.array(np.full(len(is_kept), "unused"), mask=is_kept)
        place = embeddings.tokens.column_names.index("excluded")
        embeddings = replace(
            embeddings, tokens=embeddings.tokens.set_column(place, "excluded", reasons)
        )
        # To the paper's methods, the terms are one community and all other tokens another.
        hierarchy = tabulate([np.isin(kept, ids)], kept, HierarchySettings(k=(2,)), facts)
        chosen = pa.table({"group": pa.repeat("terms", len(ids)), "token_id": ids})
        chosen = with_provenance(chosen, settings={"groups": []})
        fitting = Fitting(
            self.edited_readout(model, self.fit),
            self.fit,
            self.fitting_grid,
            ids,
            bystanders(self.tokens, self.fitting_grid, "fit"),
            self.settings.between == "groups",
        )
        options = MethodOptions(seeds=1, **self.settings.part(RowOptions))
        return make_patches(
            ClusteredEmbeddings(embeddings, hierarchy), chosen, Edit(method, 1), options, fitting
        )
