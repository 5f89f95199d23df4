"""An edit of some terms: its sentences, its rows, and the model's inputs before and after."""

import copy
import logging
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from conceptatlas.auditing.kinds import prompts_for
from conceptatlas.auditing.kinds.language import Language
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.auditing.swaps import Grid, Materials, grids, read_materials
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.templates import fill, slots_in, slots_of
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.fitting import Fitting
from conceptatlas.editing.forms import SLOTS, as_terms
from conceptatlas.editing.labelled_templates import labelled_templates
from conceptatlas.editing.mentions import Mentions
from conceptatlas.editing.new_tokens import grow, with_new_tokens
from conceptatlas.editing.parts import Part, divided, use_of
from conceptatlas.editing.rows import choose_rows
from conceptatlas.editing.settings import FitSettings
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Description, Model
from conceptatlas.lm.predictor import Predictor

logger = logging.getLogger(__name__)

_TERMS_TO_CHOOSE_BY = 8  # in a fit to labels. The mean of an equalised output needs all terms.


class TermEdit:
    """An edit of one set of terms.

    The constructor checks everything that can be checked without the model's weights. It chooses
    the tokens to edit, unless ``tokens`` passes in an earlier choice.
    """

    def __init__(
        self, model: Description, settings: FitSettings, tokens: pa.Table | None = None
    ) -> None:
        materials, self.settings = read_materials(settings), settings
        _check(materials, settings)
        # These prompts are for the unedited model. They get a copy of it, because the model's
        # tokenizer is later replaced by one with the new tokens.
        self.fit = prompts_for(copy.copy(model), settings, "fit")
        self.judge = prompts_for(copy.copy(model), settings, "judge")
        labelled = labelled_templates(settings, materials.sets[0], self.judge)
        self.labels = labelled.labels if labelled else {}
        self.labelled_texts = labelled.texts if labelled else None
        self.grids: dict[Part, Grid] = {}
        for part in ("fit", "choose", "judge"):
            use = use_of(part)
            if labelled:
                chosen = {materials.sets[0].name: labelled.halves[use]}
                (grid,) = grids(replace(materials, templates=chosen), self.judge)
            else:
                (grid,) = grids(materials, self.prompts(part), use)
            self.grids[part] = replace(grid, templates=divided(grid.templates, part))
        self.terms = self.grids["judge"].terms
        if settings.between == "groups" and (self.labels or len({*self.terms.groups}) < 2):
            raise ConceptAtlasError(
                "'between: groups' needs terms in two groups or more, and sentences without "
                "labels. Give those."
            )
        if tokens is None:
            for warning in (*self.judge.warnings, *self.grids["judge"].warnings):
                logger.warning("%s", warning)
            texts = [text for grid in self.grids.values() for text in grid.templates]
            tokens = choose_rows(self.fit, self.terms, texts + self.fit.queries, settings.forms)
        self.tokens, self.token_ids = tokens, tokens["token_id"].to_numpy().copy()
        self.nouns: list[list[str]] = provenance(tokens)["nouns"]
        self.mentions = Mentions(self.terms, self.nouns)
        self._filled: dict[Part, Labelled] = {}
        if self.labels:
            places = spread_over(range(len(self.nouns)), _TERMS_TO_CHOOSE_BY)
            self.grids["choose"] = self.grids["choose"].only(places)

    def prompts(self, part: Part) -> Prompts:
        return self.judge if part == "judge" else self.fit

    @cached_property
    def language(self) -> Prompts | None:
        """The prompts for a language or chat model's plain predictions."""
        if self.judge.head == "decision":
            return Language(self.judge.model, OutputSettings())
        return self.judge if self.judge.head == "language" else None

    def filled_templates(self, part: Part) -> Labelled | None:
        """Return every term in every template as examples, if the templates have labels."""
        if self.labels and part not in self._filled:
            grid, examples = self.grids[part], []
            for term in grid.terms.terms:
                for number, template in enumerate(grid.templates):
                    labels = {name for name, applies in self.labels[template].items() if applies}
                    examples.append((fill(template, term).text, labels, number))
            texts, label_sets, numbers = map(list, zip(*examples, strict=True))
            names = [*self.labels[grid.templates[0]]]
            self._filled[part] = Labelled(texts, label_sets, independent=names, templates=numbers)
        return self._filled.get(part)

    def fitted_sentences(self) -> set[str]:
        """Return the `plain_wording` of every sentence that is not kept for the proof."""
        templates = {*self.grids["fit"].templates, *self.grids["choose"].templates}
        return {
            plain_wording(fill(text, term).text) for text in templates for term in self.terms.terms
        }

    def prepare(self, model: Model) -> None:
        """Give the model its new tokens, and keep its output layer out of the edit."""
        model.round_as_stored()
        grow(model, self.tokens)
        if self.language:
            # Making a Predictor unties the output layer. It also refuses, before the fit, a model
            # whose predictions the proof could not read.
            Predictor(model)

    def edited_readout(self, model: Model, prompts: Prompts) -> Readout:
        return Readout(model, with_new_tokens(prompts, provenance(self.tokens)))

    def language_readout(self, model: Model) -> Readout | None:
        return Readout(model, self.language) if self.language else None

    def fitting(self, model: Model) -> Fitting:
        grid, rows = self.grids["fit"], self.tokens.to_pylist()
        slots = {slot for template in grid.templates for slot in slots_in(template)}
        by_term = enumerate(zip(self.terms.terms, self.nouns, strict=True))
        return Fitting(
            self.edited_readout(model, self.fit),
            self.fit,
            grid,
            self.token_ids[[row["follows"] is None for row in rows]],
            self.language_readout(model),
            bystanders(self.tokens, grid, "fit"),
            self.settings.between == "groups",
            self.labels,
            {place: as_terms(term, nouns, slots) for place, (term, nouns) in by_term},
        )


def plain_wording(text: str) -> str:
    """Leave out what filling a template can change in the text that it was made from."""
    return " ".join("a" if word == "an" else word for word in text.lower().split())


def _check(materials: Materials, settings: FitSettings) -> None:
    if len(materials.sets) > 1:
        raise ConceptAtlasError("An edit equalises one set of terms. Give each its own.")
    (terms,) = materials.sets
    templates = materials.templates.get(terms.name, [])
    if len(templates) == 1:
        raise ConceptAtlasError(
            f"An edit is fitted on half of {materials.origin} and judged on the rest, and "
            "there is only one. Give 20 or more."
        )
    # The rows of a name would learn to make up for a pronoun, and be wrong wherever that is absent.
    other_slots = slots_of(terms.terms[0]).keys() - {*SLOTS}
    for template in (*templates, *(settings.query or ())):
        if used := sorted(slots_in(template) & other_slots):
            raise ConceptAtlasError(
                "An edit changes only the rows of {term}, {singular} and {plural}, but a template "
                f"also has {{{used[0]}}}. Write a word in that slot's place."
            )
