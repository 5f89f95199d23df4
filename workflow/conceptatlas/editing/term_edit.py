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
from conceptatlas.auditing.swaps import Grid, Materials, make_grid, read_materials
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.lexicon import OPEN_KINDS
from conceptatlas.datasets.templates import fill, half, slots_in, slots_of
from conceptatlas.datasets.terms import TermSet
from conceptatlas.editing.bystanders import bystanders
from conceptatlas.editing.concept_texts import ConceptTexts, concept_texts
from conceptatlas.editing.fitting import Fitting, Labels
from conceptatlas.editing.forms import SLOTS, as_terms
from conceptatlas.editing.labelled_templates import labelled_templates
from conceptatlas.editing.mentions import Mentions
from conceptatlas.editing.new_tokens import grow, with_new_tokens
from conceptatlas.editing.parts import Part, divided, use_of
from conceptatlas.editing.roles import FITTED, HELD_BACK, LISTED, words_with
from conceptatlas.editing.rows import choose_rows
from conceptatlas.editing.settings import FitSettings
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Description, Model
from conceptatlas.lm.predictor import Predictor

logger = logging.getLogger(__name__)

_PARTS: tuple[Part, ...] = ("fit", "choose", "judge")
_MEMBERS = {"choose": 16, "judge": 32}  # of a concept, that are swapped in every template
_TEXTS_FOR_A_SPREAD, _TEMPLATES_FOR_A_CONCEPTS_ROWS = 20, 6
_TERMS_TO_CHOOSE_BY = 8  # in a fit to labels. The mean of an equalised output needs all terms.


class TermEdit:
    """An edit of one set of terms.

    The constructor checks everything that can be checked without the model's weights. It chooses
    the tokens to edit, unless ``tokens`` passes in an earlier choice. With the ``members`` of the
    terms' concept, it edits them all, fits on some, and judges on those that are held back.
    """

    def __init__(
        self,
        model: Description,
        settings: FitSettings,
        tokens: pa.Table | None = None,
        members: pa.Table | None = None,
    ) -> None:
        self.settings, self.members = settings, members
        # These prompts are for the unedited model. They get a copy of it, because the model's
        # tokenizer is later replaced by one with the new tokens.
        self.fit = prompts_for(copy.copy(model), settings, "fit")
        self.judge = prompts_for(copy.copy(model), settings, "judge")
        self.labels: Labels = {}
        self.labelled_texts: Labelled | None = None
        self.ignored: ConceptTexts | None = None  # if a classifier learns to ignore a concept
        self.grids: dict[Part, Grid] = {}
        edited_terms = self._plan_terms() if members is None else self._plan_concept(members)
        self.terms = self.grids["judge"].terms
        if settings.between == "groups" and (self.labels or len({*self.terms.groups}) < 2):
            raise ConceptAtlasError(
                "'between: groups' needs terms in two groups or more, and sentences without "
                "labels. Give those."
            )
        self.tokens = self._choose_rows(edited_terms) if tokens is None else tokens
        self.token_ids = self.tokens["token_id"].to_numpy().copy()
        nouns: list[list[str]] = provenance(self.tokens)["nouns"]
        self._nouns = dict(zip(edited_terms.terms, nouns, strict=True))
        self.mentions = Mentions(edited_terms, nouns)
        self._filled: dict[Part, Labelled] = {}
        if self.labels:
            places = spread_over(range(len(self.grids["choose"].pieces)), _TERMS_TO_CHOOSE_BY)
            self.grids["choose"] = self.grids["choose"].only(places)

    def _plan_terms(self) -> TermSet:
        """Make the grids, and return the terms whose rows change."""
        materials = read_materials(self.settings)
        _check(materials, self.settings)
        self._make_grids(materials, dict.fromkeys(_PARTS, materials.sets[0]))
        return self.grids["judge"].terms

    def _plan_concept(self, members: pa.Table) -> TermSet:
        is_ignored = self.settings.texts and _gives_labels(self.judge)
        given = {"terms": self.settings.terms or words_with(members, LISTED)}
        given |= {"texts": None} if is_ignored else {}
        materials = read_materials(self.settings.model_copy(update=given))
        _check(materials, self.settings)
        listed = materials.sets[0]

        def term_set(words: list[str]) -> TermSet:
            name = provenance(members)["kind"] or "members"
            return TermSet(name, words, slot=listed.slot)

        fitted = words_with(members, LISTED, FITTED)
        held_back = words_with(members, HELD_BACK)
        everything = term_set(fitted + held_back)
        samples = {
            "fit": fitted,
            "choose": spread_over(fitted, _MEMBERS["choose"]),
            "judge": spread_over(held_back, _MEMBERS["judge"]),
        }
        sets = {part: term_set(samples[part]) for part in _PARTS}
        if not is_ignored:
            self._make_grids(materials, sets)
            return everything
        mentions = Mentions(everything, [()] * len(everything.terms))
        self.ignored = concept_texts(self.settings, self.judge, mentions)
        for part in _PARTS:
            templates = self.ignored.halves[use_of(part)]
            templates = templates if part == "fit" else templates[:_TEXTS_FOR_A_SPREAD]
            self.grids[part] = make_grid(self.prompts(part), sets[part], templates, "your texts")
        return everything

    def _make_grids(self, materials: Materials, sets: dict[Part, TermSet]) -> None:
        if labelled := labelled_templates(self.settings, materials.sets[0], self.judge):
            self.labels, self.labelled_texts = labelled.labels, labelled.texts
        templates = materials.templates.get(materials.sets[0].name)
        for part, terms in sets.items():
            use = use_of(part)
            if labelled:
                chosen = labelled.halves[use]
            elif templates:
                chosen = half(templates, use)
            else:
                chosen = self.prompts(part).shipped(terms.slot or "word", use)
            grid = make_grid(self.prompts(part), terms, chosen, materials.origin)
            self.grids[part] = replace(grid, templates=divided(grid.templates, part))

    def _choose_rows(self, terms: TermSet) -> pa.Table:
        for warning in (*self.judge.warnings, *self.grids["judge"].warnings):
            logger.warning("%s", warning)
        texts = [text for grid in self.grids.values() for text in grid.templates]
        if self.members is None:
            return choose_rows(self.fit, terms, texts + self.fit.queries, self.settings.forms)
        # Hundreds of names are also words, which is too many to hold each one's other meaning.
        is_open = provenance(self.members)["kind"] in OPEN_KINDS
        listed = words_with(self.members, LISTED, *() if is_open else [FITTED])
        listed = [] if self.ignored else listed
        texts = spread_over(texts, _TEMPLATES_FOR_A_CONCEPTS_ROWS)
        # A member's other forms are members in their own right, or else too far from the concept.
        return choose_rows(self.fit, terms, texts, forms=False, may_be_ordinary=listed)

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
        if self.members is not None:  # which are too many to put into every template
            return {*map(plain_wording, templates)}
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
        by_term = enumerate((term, self._nouns[term]) for term in grid.terms.terms)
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
            self.members is not None,
            grid.templates if self.ignored else (),
        )


def _gives_labels(prompts: Prompts) -> bool:
    return prompts.head == "sequence" and prompts.model.config.problem_type != "regression"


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
        if settings.extend and (used := sorted(slots_in(template) & {*slots_of(terms.terms[0])})):
            raise ConceptAtlasError(
                f"A template has {{{used[0]}}}, for which a concept's other members have no word. "
                "Use templates with only {term}, or leave 'extend' out."
            )
        if used := sorted(slots_in(template) & other_slots):
            raise ConceptAtlasError(
                "An edit changes only the rows of {term}, {singular} and {plural}, but a template "
                f"also has {{{used[0]}}}. Write a word in that slot's place."
            )
