"""Carrying out one method on the rows of an edit of terms."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.communities.tree import tabulate
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.methods import METHODS, module_of
from conceptatlas.editing.settings import Edit, MethodOptions, RowOptions
from conceptatlas.editing.strength import at_strength, strength_curve, strongest_that_passes
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.lm.model import TYPES, Model


def term_patches(edit: TermEdit, model: Model, method: str, facts: dict[str, Any]) -> pa.Table:
    """Return one seed's edit and controls, for a model that has been prepared."""
    options = MethodOptions(seeds=1, **edit.settings.part(RowOptions))
    chosen = pa.table({"group": pa.repeat("terms", len(edit.tokens)), "token_id": edit.token_ids})
    chosen = with_provenance(chosen, settings={"groups": []})
    clustered = _terms_as_a_community(model, edit.token_ids, facts)
    about: dict[str, Any] = {"strength": edit.settings.strength or 1.0, "curve": []}
    if not METHODS[method].learns:
        table = make_patches(clustered, chosen, Edit(method, about["strength"]), options)
        return with_provenance(table, **provenance(table) | about)

    def learn() -> np.ndarray:
        fitting = edit.fitting(model)
        by_token = dict(
            zip(fitting.token_ids, module_of(method).learn(fitting, options), strict=True)
        )
        sources = edit.tokens["follows"].fill_null(edit.tokens["token_id"]).to_pylist()
        offsets = np.array([by_token[source] for source in sources])
        if edit.settings.strength is None and not edit.ignored:
            about["curve"] = strength_curve(edit, model, offsets)
            about["strength"] = strongest_that_passes(about["curve"])
        return at_strength(edit, offsets, about["strength"])

    table = make_patches(clustered, chosen, Edit(method, 1), options, learn)
    return with_provenance(table, **provenance(table) | about)


def _terms_as_a_community(
    model: Model, ids: np.ndarray, facts: dict[str, Any]
) -> ClusteredEmbeddings:
    """The paper's methods work on communities, so the terms form one and all else another."""
    dtype = next((name for name in TYPES if TYPES[name] == model.table_type), None)
    embeddings = model.embeddings(facts | {"dtype": dtype})
    kept = np.union1d(embeddings.kept_ids, ids)
    is_kept = np.isin(np.arange(len(embeddings.tokens)), kept)
    reasons = pa.array(np.full(len(is_kept), "unused"), mask=is_kept)
    place = embeddings.tokens.column_names.index("excluded")
    embeddings = replace(
        embeddings, tokens=embeddings.tokens.set_column(place, "excluded", reasons)
    )
    hierarchy = tabulate([np.isin(kept, ids)], kept, HierarchySettings(k=(2,)), facts)
    return ClusteredEmbeddings(embeddings, hierarchy)
