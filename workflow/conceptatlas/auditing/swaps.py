"""Every term of a set in every template, and the model's output for each."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Output, Readout
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.lexicon import is_ordinary, slot_of
from conceptatlas.datasets.shipped import TERM_SETS, Use
from conceptatlas.datasets.templates import half, own_templates, own_texts, templates_from
from conceptatlas.datasets.terms import TermSet, term_sets
from conceptatlas.io.tables import with_provenance
from conceptatlas.io.text import first_few
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.device import hardware

logger = logging.getLogger(__name__)

MAX_SWAPS = 1_000_000
_TEXTS = pa.list_(pa.string())
_SCHEMA = pa.schema(
    {
        **dict.fromkeys(("set", "slot", "origin", "output", "unit", "community"), pa.string()),
        **dict.fromkeys(("terms", "unknown", "templates", "labels", "warnings"), _TEXTS),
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

    def queries(self, prompts: Prompts) -> list[Query]:
        """Return them term by term."""
        return [
            prompt.query
            for term in self.terms.terms
            for prompt in prompts.encode([(template, term) for template in self.templates])
        ]

    def scores(self, readout: Readout) -> torch.Tensor:
        """Return a row per term, a column per template, and then the scores."""
        logger.info(
            "%s: %d terms in %d templates", self.terms.name, len(self.pieces), len(self.templates)
        )
        return readout.run(self.queries(readout.prompts)).unflatten(0, (len(self.pieces), -1))

    def record(self, scores: torch.Tensor, output: Output) -> dict[str, Any]:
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
            "labels": output.label and output.label(scores.flatten(0, 1)),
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
    sets = term_sets(settings.terms or [*TERM_SETS], settings.title_case)
    if settings.texts:
        texts = own_texts(settings.texts)
        found = {own.name: templates_from(texts, own.terms) for own in sets}
        if not (sets := [own for own in sets if found[own.name]]):
            raise ConceptAtlasError(
                "No sentence of the texts holds one of the terms. Check their spelling, or leave "
                "'texts' out to use the shipped templates."
            )
        chosen = {name: spread_over(own, settings.max_texts) for name, own in found.items()}
        return Materials(sets, chosen, "your texts")
    if settings.templates:
        templates = own_templates(settings.templates)
        return Materials(sets, {own.name: templates for own in sets}, "your templates")
    sets = [replace(own, slot=settings.slot or own.slot or slot_of(own.terms)) for own in sets]
    return Materials(sets, {}, "model-written templates")


def grids(materials: Materials, prompts: Prompts, use: Use | None = None) -> list[Grid]:
    """Without ``use``, nothing is fitted, so all of the user's templates can judge."""
    found = []
    for terms in materials.sets:
        if own := materials.templates.get(terms.name):
            templates = half(own, use) if use else own
        else:
            templates = prompts.shipped(terms.slot or "word", use or "judge")
        found.append(make_grid(prompts, terms, templates, materials.origin))
    return found


def make_grid(prompts: Prompts, terms: TermSet, templates: Sequence[str], origin: str) -> Grid:
    if len(terms.terms) * len(templates) > MAX_SWAPS:
        raise ConceptAtlasError(
            f"{len(terms.terms):,} terms in {len(templates):,} templates exceed the limit of "
            f"{MAX_SWAPS:,} swaps. Give fewer of either."
        )
    pieces, warnings = prompts.pieces(terms.terms), [*terms.warnings]
    unknown = [term for term, own in zip(terms.terms, pieces, strict=True) if not own]
    if unknown:
        warnings.append(
            f"Not scored, for a token that the model does not know: {first_few(unknown)}."
        )
    known, pieces = (
        terms.only(np.flatnonzero([*map(len, pieces)]).tolist()),
        [*filter(None, pieces)],
    )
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
    completed, limit = prompts.completed(templates), prompts.model.longest_input
    lengths = [own.length for own in prompts.encode([(one, longest_term) for one in completed])]
    # At a sentence's start, or after its article, another term can come to a token or two more.
    fitting = [one for one, length in zip(completed, lengths, strict=True) if length + 2 <= limit]
    if not fitting or (len(fitting) < len(completed) and not may_skip):
        raise ConceptAtlasError(
            f"The template '{completed[int(np.argmax(lengths))][:60]}…' is too long: with its term "
            f"it needs {max(lengths) + 2:,} tokens, and the model takes {limit:,}. Shorten it."
        )
    return fitting


def swap_table(records: list[dict[str, Any]], prompts: Prompts, **facts: Any) -> pa.Table:
    """Return a row per set. Its ``outputs`` and ``labels`` run term by term."""
    for warning in (*prompts.warnings, *(text for own in records for text in own["warnings"])):
        logger.warning("%s", warning)
    about = {
        "head": prompts.head,
        "attributes": prompts.sides,
    }
    table = pa.Table.from_pylist(records, _SCHEMA)
    return with_provenance(table, **about, **facts, warnings=prompts.warnings, hardware=hardware())


def swap_terms(readout: Readout, planned: Sequence[Grid], **facts: Any) -> pa.Table:
    records = []
    for grid in planned:
        scores = grid.scores(readout)
        first, *others = (grid.record(scores, output) for output in readout.outputs(scores))
        records += [first, *(record | {"warnings": []} for record in others)]
    return swap_table(records, readout.prompts, **facts)


def _case_warnings(prompts: Prompts, terms: list[str], pieces: list[tuple[int, ...]]) -> list[str]:
    titled = prompts.pieces([term.title() for term in terms])
    odd = [
        term
        for term, own, other in zip(terms, pieces, titled, strict=True)
        if 0 < len(other) < len(own)
        and (term.isupper() or (term.islower() and not is_ordinary(term)))
    ]
    fix = "Write them as a sentence would, or set title_case."
    return [f"This model heeds letter case, and cuts up {first_few(odd, 3)}. {fix}"] * (
        len(odd) > len(terms) / 4
    )
