"""An edit of some terms, from its settings to its patches."""

import copy
import logging
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.auditing.kinds import prompts_of_head
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.swaps import grids, read_materials
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.templates import slots_in, slots_of
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.new_tokens import grow, with_new_tokens
from conceptatlas.editing.rows import choose_rows
from conceptatlas.editing.settings import Edit, FitSettings, MethodOptions, RowOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.lm.model import TYPES, Description, Model
from conceptatlas.lm.predictor import Predictor

logger = logging.getLogger(__name__)


class TermEdit:
    """An edit of one set of terms.

    The constructor checks everything that can be checked without the model's weights. It chooses
    the tokens to edit, unless ``tokens`` passes in an earlier choice.
    """

    def __init__(
        self, model: Description, settings: FitSettings, tokens: pa.Table | None = None
    ) -> None:
        materials, self.settings = read_materials(settings), settings
        if len(materials.sets) > 1:
            raise ConceptAtlasError("An edit equalises one set of terms. Give each its own.")
        if any(len(choices) < 2 for choices in materials.templates.values()):
            raise ConceptAtlasError(
                f"An edit is fitted on half of {materials.origin} and judged on the rest, and "
                "there is only one. Give 20 or more."
            )
        other_slots = slots_of(materials.sets[0].terms[0])
        for template in materials.templates.get(materials.sets[0].name, ()):
            if used := sorted(slots_in(template).intersection(other_slots)):
                raise ConceptAtlasError(
                    f"An edit changes only the rows of {{term}}, but a template also has "
                    f"{{{used[0]}}}. Write a word in that slot's place."
                )
        # These prompts are for the unedited model. They get a copy of it, because the model's
        # tokenizer is later replaced by one with the new tokens.
        self.fit = prompts_of_head(copy.copy(model), settings, "fit")
        self.judge = prompts_of_head(copy.copy(model), settings, "judge")
        (self.fitting_grid,) = grids(materials, self.fit, "fit")
        (self.judging_grid,) = grids(materials, self.judge, "judge")
        terms = self.judging_grid.terms
        if tokens is None:
            for warning in (*self.judge.warnings, *self.judging_grid.warnings):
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
            # Making a Predictor unties the output layer. It also refuses, before the fit, a model
            # whose predictions the proof could not read.
            Predictor(model)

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
        # The paper's methods work on communities, so the terms form one and all other tokens
        # form another.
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
