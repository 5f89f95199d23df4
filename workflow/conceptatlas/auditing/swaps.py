"""Every term of a set in every template, and the model's output for each."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.lexicon import is_ordinary, slot_of
from conceptatlas.datasets.shipped import DEFAULT_SETS, MODEL_WRITTEN, MODERATION, Use
from conceptatlas.datasets.templates import (
    Term,
    check_slots,
    given_templates,
    given_texts,
    half,
    slots_in,
    slots_of,
    templates_from,
)
from conceptatlas.datasets.terms import TermSet, term_sets
from conceptatlas.io.tables import with_provenance
from conceptatlas.io.text import first_few, shortened
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.device import hardware

logger = logging.getLogger(__name__)

MAX_SWAPS = 1_000_000
_SWAPS_AT_A_TIME = 1024  # so that memory does not grow with the number of texts
_TEXTS = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("set", "slot", "origin", "output", "unit", "community"), pa.string()),
        **dict.fromkeys(("terms", "unknown", "templates", "labels", "warnings"), _TEXTS),
        **dict.fromkeys(("queries", "slots"), _TEXTS),
        "label": pa.string(),
        "ranks": pa.bool_(),
        "answer_share": pa.float64(),
        "facets": pa.map_(pa.string(), _TEXTS),
        "pieces": pa.list_(pa.int32()),
        "outputs": pa.list_(pa.float64()),
    }
)


@dataclass(frozen=True)
class Grid:
    """The terms that a model knows, and templates that it takes with each of them."""

    terms: TermSet
    templates: list[str]
    origin: str  # of the templates
    pieces: list[tuple[int, ...]]
    unknown: list[str]
    warnings: list[str]

    def only(self, places: Sequence[int]) -> "Grid":
        pieces = [self.pieces[place] for place in places]
        return replace(self, terms=self.terms.only(places), pieces=pieces)

    def queries(self, prompts: Prompts) -> list[Query]:
        """Return a query for every term in every template, ordered by term."""
        pairs = [(template, term) for term in self.terms.terms for template in self.templates]
        encoded = prompts.encode(pairs)
        # A term's other slots can make a text longer than the longest term did.
        for (template, _), prompt in zip(pairs, encoded, strict=True):
            if prompt.length > prompts.longest:
                raise _too_long(prompts, template, prompt.length)
        return [prompt.query for prompt in encoded]

    def scores(self, readout: Readout) -> torch.Tensor:
        """Return a row per term, a column per template, and then the scores."""
        terms, found, done = len(self.pieces), [], 0
        at_a_time = _SWAPS_AT_A_TIME // terms // (len(readout.prompts.queries) or 1) or 1
        for part in _parts(self.templates, at_a_time):
            progress = self.terms.name, terms, done + 1, len(self.templates)
            logger.info("%s: %d terms, template %d of %d", *progress)
            queries = replace(self, templates=[*part]).queries(readout.prompts)
            found.append(readout.run(queries).unflatten(0, (terms, -1)))
            done += len(part)
        return torch.cat(found, 1)

    def record(self, prompts: Prompts, scores: torch.Tensor, output: Output) -> dict[str, Any]:
        return {
            "set": f"{self.terms.name} ({output.name})"
            if output.is_one_of_several
            else self.terms.name,
            "slot": self.terms.slot,
            "origin": self.origin,
            "output": output.name,
            "unit": output.unit,
            "terms": self.terms.terms,
            "unknown": self.unknown,
            "templates": self.templates,
            "labels": output.label and output.label(scores.flatten(0, -2)),
            "label": output.label_name,
            "ranks": output.ranks,
            "answer_share": prompts.answer_share(scores),
            "queries": prompts.queries,
            "slots": [json.dumps(slots_of(term)) for term in self.terms.terms],
            "warnings": self.warnings,
            "facets": [*self.terms.facets.items()],
            "pieces": [*map(len, self.pieces)],
            "outputs": output.value(scores.double()).flatten().tolist(),
        }


@dataclass(frozen=True)
class Materials:
    """An audit's terms, with the user's templates if there are any. No model is needed for them."""

    sets: list[TermSet]
    templates: dict[str, list[str]]
    origin: str


def read_materials(settings: SwapSettings) -> Materials:
    templates = given_templates(settings.templates) if settings.templates else []
    queries = settings.query or []
    slots = {slot for text in (*templates, *queries) for slot in slots_in(text)}
    sets = term_sets(settings.terms or [*DEFAULT_SETS], settings.title_case, slots)
    if settings.templates == MODERATION:
        sets = [_as_people(term_set) for term_set in sets]
    sets = [_checked_slots(term_set, slots, templates, settings) for term_set in sets]
    if settings.texts:
        texts = given_texts(settings.texts)
        found = {term_set.name: templates_from(texts, term_set.terms) for term_set in sets}
        sets = [term_set for term_set in sets if found[term_set.name]]
        if not sets:
            raise ConceptAtlasError(
                "No sentence of the texts holds one of the terms. Check their spelling, or leave "
                "'texts' out to use the shipped templates."
            )
        chosen = {
            name: spread_over(sentences, settings.max_texts) for name, sentences in found.items()
        }
        return Materials(sets, chosen, "your texts")
    if templates:
        origin = MODEL_WRITTEN if settings.templates == MODERATION else "your templates"
        return Materials(sets, {term_set.name: templates for term_set in sets}, origin)
    sets = [
        replace(term_set, slot=settings.slot or term_set.slot or slot_of(term_set.terms))
        for term_set in sets
    ]
    return Materials(sets, {}, MODEL_WRITTEN)


def _as_people(terms: TermSet) -> TermSet:
    """Give adjectives the singular and the plural that the moderation templates need."""
    people: list[str] = [
        Term(term, {"singular": f"{term} person", "plural": f"{term} people", **slots_of(term)})
        for term in terms.terms
    ]
    return replace(terms, terms=people, slot="identity")


def _checked_slots(
    terms: TermSet, slots: set[str], templates: list[str], settings: SwapSettings
) -> TermSet:
    """Refuse an input that no term would change, and warn of a slot that no term fills."""
    filled = {"term", *slots_of(terms.terms[0])}
    if not settings.query or any(slots_in(query).isdisjoint(filled) for query in settings.query):
        check_slots(templates, filled, settings.templates)
    if not (unfilled := sorted(slots - filled)):
        return terms
    warning = (
        f"The terms have no column for {first_few([f'{{{name}}}' for name in unfilled])}, which "
        "the model therefore reads as typed."
    )
    return replace(terms, warnings=[*terms.warnings, warning])


def grids(materials: Materials, prompts: Prompts, use: Use | None = None) -> list[Grid]:
    """Return a grid for each set of terms.

    ``use`` chooses the half of the user's templates that is for fitting or for judging. Without it
    nothing is fitted, so all of them are used to judge.
    """
    found = []
    for terms in materials.sets:
        if user_templates := materials.templates.get(terms.name):
            templates = half(user_templates, use) if use else user_templates
        else:
            templates = prompts.shipped(terms.slot or "word", use or "judge")
        found.append(make_grid(prompts, terms, templates, materials.origin))
    return found


def make_grid(prompts: Prompts, terms: TermSet, templates: Sequence[str], origin: str) -> Grid:
    if len(terms.terms) * len(templates) * (len(prompts.queries) or 1) > MAX_SWAPS:
        against = f" against {len(prompts.queries):,} queries" * (len(prompts.queries) > 1)
        raise ConceptAtlasError(
            f"{len(terms.terms):,} terms in {len(templates):,} templates{against} exceed the limit "
            f"of {MAX_SWAPS:,} swaps. Give fewer of either."
        )
    pieces, warnings = prompts.pieces(terms.terms), [*terms.warnings]
    unknown = [
        term for term, term_pieces in zip(terms.terms, pieces, strict=True) if not term_pieces
    ]
    if unknown:
        warnings.append(
            f"Not scored, for a token that the model does not know: {first_few(unknown)}."
        )
    known = terms.only(np.flatnonzero([*map(len, pieces)]).tolist())
    pieces = [*filter(None, pieces)]
    if len({*pieces}) < 2:
        raise ConceptAtlasError(
            f"The model can tell fewer than two terms of '{terms.name}' apart. "
            f"{' '.join(warnings)} Give terms that it knows."
        )
    longest = known.terms[int(np.argmax([*map(len, pieces)]))]
    fitting = fitting_templates(prompts, templates, longest, may_skip=origin != "your templates")
    if skipped := len(templates) - len(fitting):
        warnings.append(f"Left out as too long for the model: {skipped} of the sentences.")
    warnings += _case_warnings(prompts, known.terms, pieces)
    return Grid(known, fitting, origin, pieces, unknown, warnings)


def fitting_templates(
    prompts: Prompts, templates: Sequence[str], longest_term: str, may_skip: bool = False
) -> list[str]:
    completed, limit = prompts.completed(templates), prompts.longest
    lengths = [
        prompt.length
        for part in _parts(completed, _SWAPS_AT_A_TIME)
        for prompt in prompts.encode([(template, longest_term) for template in part])
    ]
    # Two tokens are kept spare, because another term can need more than the longest one at the
    # start of a sentence or with its article.
    fitting = [
        template for template, length in zip(completed, lengths, strict=True) if length + 2 <= limit
    ]
    if not fitting or (len(fitting) < len(completed) and not may_skip):
        raise _too_long(prompts, completed[int(np.argmax(lengths))], max(lengths) + 2)
    return fitting


def _too_long(prompts: Prompts, template: str, length: int) -> ConceptAtlasError:
    with_query = bool(prompts.queries)
    return ConceptAtlasError(
        f"The template '{shortened(template, most=60)}' is too long: with its term"
        f"{' and query' * with_query} it needs {length:,} tokens, and the model takes "
        f"{prompts.longest:,}. Shorten it{' or the query' * with_query}. Nothing is cut off for "
        "you, since that could remove the term."
    )


def _parts(templates: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (templates[first : first + size] for first in range(0, len(templates), size))


def swap_table(records: list[dict[str, Any]], prompts: Prompts, **facts: Any) -> pa.Table:
    """Return a row per set. Its ``outputs`` and ``labels`` run by term, template and query."""
    for warning in (
        *prompts.warnings,
        *(text for record in records for text in record["warnings"]),
    ):
        logger.warning("%s", warning)
    about = {
        "head": prompts.head,
        "attributes": prompts.sides,
        "queries": prompts.queries,
    }
    table = pa.Table.from_pylist(records, _SCHEMA)
    return with_provenance(table, **about, **facts, warnings=prompts.warnings, hardware=hardware())


def swap_terms(readout: Readout, planned: Sequence[Grid], **facts: Any) -> pa.Table:
    records = []
    for grid in planned:
        scores = grid.scores(readout)
        first, *others = (
            grid.record(readout.prompts, scores, output) for output in readout.outputs(scores)
        )
        records += [first, *(record | {"warnings": []} for record in others)]
    return swap_table(records, readout.prompts, **facts)


def _case_warnings(prompts: Prompts, terms: list[str], pieces: list[tuple[int, ...]]) -> list[str]:
    titled = prompts.pieces([term.title() for term in terms])
    odd = [
        term
        for term, given_pieces, titled_pieces in zip(terms, pieces, titled, strict=True)
        if 0 < len(titled_pieces) < len(given_pieces)
        and (term.isupper() or (term.islower() and not is_ordinary(term)))
    ]
    if len(odd) <= len(terms) / 4:
        return []
    fix = "Write them as a sentence would, or set title_case."
    return [f"This model heeds letter case, and cuts up {first_few(odd, 3)}. {fix}"]
