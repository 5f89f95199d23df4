"""The target `edit`: choose the rows, fit their patches, and prove what those cut and kept."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from conceptatlas.auditing.kinds import prompts_for
from conceptatlas.auditing.screen import check_communities
from conceptatlas.auditing.word_places import WordPlaces
from conceptatlas.datasets.terms import term_sets
from conceptatlas.editing.apply import check_table
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.concept_texts import read_given
from conceptatlas.editing.evidence import read_evidence
from conceptatlas.editing.evidence_files import Files
from conceptatlas.editing.fitting import fitting_for_tokens
from conceptatlas.editing.members import find_members
from conceptatlas.editing.methods import module_of
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.proof import Proof, prove
from conceptatlas.editing.settings import Edit, EditOptions, MemberSettings, MethodOptions
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.editing.term_patches import term_patches
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.model import Description, Model


class MemberSearch:
    """Finding the members of the terms' concept. Making one reads the terms and the texts."""

    def __init__(self, model: Description, settings: MemberSettings) -> None:
        self._settings, self._prompts = settings, prompts_for(model, settings, "fit")
        sets = term_sets(settings.terms, settings.title_case) if settings.terms else []
        self._terms = [term for term_set in sets for term in term_set.terms]
        self._texts = read_given(settings, self._prompts).texts if settings.texts else []
        self.head = self._prompts.loaded_head

    def run(self, model: Model, clustered: ClusteredEmbeddings, confidence: pa.Table) -> pa.Table:
        check_communities(model, clustered)
        return find_members(
            WordPlaces(clustered, self._prompts, model),
            confidence,
            self._prompts,
            terms=self._terms,
            community=self._settings.community,
            texts=self._texts,
            exclude=self._settings.exclude,
        )


class Editor:
    """One edit of terms. Making it reads and checks the evidence, before any weight is loaded.

    Pass ``tokens`` if an earlier `Editor` chose them, and ``members`` if the edit extends.
    """

    def __init__(
        self,
        model: Description,
        model_facts: dict[str, Any],
        settings: EditOptions,
        evidence_files: Files,
        tokens: pa.Table | None = None,
        members: pa.Table | None = None,
    ) -> None:
        self._settings, self._model_facts = settings, model_facts
        self._edit = TermEdit(model, settings, tokens, members)
        self._evidence = read_evidence(settings, evidence_files, self._edit)
        self.tokens = self._edit.tokens
        self.head = self._edit.judge.loaded_head  # which the model must be loaded with

    def take(self, model: Model) -> None:
        """Work on ``model`` from now on. It gets the edit's new tokens."""
        self._edit.prepare(model)
        self._model = model

    def fit(self, method: str) -> pa.Table:
        """Return the patches of the edit and of its controls."""
        return term_patches(self._edit, self._model, method, self._model_facts)

    def prove(self, patches: Mapping[str, pa.Table]) -> Proof:
        """``patches`` has those of the method and of each baseline, by the method's name."""
        by_method = {method: Patches(table) for method, table in patches.items()}
        facts = {"model": self._model_facts}
        return prove(self._edit, self._model, by_method, self._settings, self._evidence, facts)


def fit_tokens(
    model: Model,
    clustered: ClusteredEmbeddings,
    chosen: pa.Table,
    edit: Edit,
    options: MethodOptions,
) -> pa.Table:
    """Return the patches that a method which learns gives for tokens that are chosen already."""
    token_ids = chosen["token_id"].to_numpy()
    check_table(model, clustered.embeddings.vectors, token_ids)
    texts = clustered.embeddings.tokens["text"].take(token_ids).to_pylist()
    fitting = fitting_for_tokens(model, token_ids, texts)
    learn = partial(module_of(edit.method).learn, fitting, options)
    return make_patches(clustered, chosen, edit, options, learn)
