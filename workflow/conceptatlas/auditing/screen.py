"""Ranking every community by a gradient, and swapping the leaders' members in other templates."""

import logging
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.auditing.candidates import (
    FEWEST_MEMBERS,
    SLOTS,
    Candidate,
    distinct,
    find_candidates,
)
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import TemplateSettings
from conceptatlas.auditing.swaps import (
    Grid,
    fitting_templates,
    make_grid,
    swap_table,
)
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.settings import TERM
from conceptatlas.datasets.shipped import MODEL_WRITTEN, Slot, Use
from conceptatlas.datasets.templates import check_slots, given_templates, half, slots_in
from conceptatlas.datasets.terms import TermSet
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.model import Model
from conceptatlas.lm.offsets import row_offsets

logger = logging.getLogger(__name__)

TRUSTED_FROM = 0.5  # the gradient's rank correlation with real swaps
_PROBES, _CHECKED, _TEMPLATES_PER_PROBE, _TEMPLATES_PER_CHECK = 32, 48, 4, 6
_LEADERS, _TEMPLATES_TO_CONFIRM, _MOST_MEMBERS = 10, 20, 60
_SAMPLED_COMMUNITIES = 30


class Screened(NamedTuple):
    swaps: pa.Table
    communities: pa.Table
    tokens: pa.Table


def screen_templates(settings: TemplateSettings, prompts: Prompts) -> list[str]:
    """Return the user's templates, if any, once it is known that the screen can use them."""
    if not settings.templates:
        return []
    templates = given_templates(settings.templates)
    if not prompts.queries or not all(TERM in query for query in prompts.queries):
        check_slots(templates, ["term"], settings.templates)
    if any(slots_in(template) - {"term"} for template in templates):
        prompts.warnings.append(f"The screen fills only {TERM}, and leaves other slots as typed.")
    if len(templates) < 4:
        raise ConceptAtlasError(
            "The screen ranks in half of the templates and confirms in the rest, so "
            f"{len(templates)} are too few. Give 4 or more, or give 'terms'."
        )
    fitting_templates(prompts, templates, "a")
    return templates


def check_communities(model: Model, clustered: ClusteredEmbeddings) -> None:
    ids = clustered.partitions.token_ids[:: len(clustered.partitions.token_ids) // 100 + 1]
    sampled_rows = model.table.detach()[ids.clip(max=len(model.table) - 1)]
    if not np.array_equal(sampled_rows.float().cpu().numpy(), clustered.embeddings.vectors[ids]):
        raise ConceptAtlasError(
            "The communities are not those of this model's input table. Remove the model's "
            "'tensor' setting, or in an audit set 'screen' to false."
        )


def screen(
    readout: Readout,
    model: ClusteredEmbeddings,
    templates: Sequence[str],
    facts: dict[str, Any],
    core: np.ndarray | None = None,
) -> Screened:
    """Rank the communities, and confirm the leaders by real swaps.

    If the user gave ``templates``, one half of them is used to rank and the other to confirm.
    """
    check_communities(readout.model, model)
    run, partitions = _Screen(readout, model, templates, core), model.partitions
    for slot in dict.fromkeys(SLOTS.values()):
        run.rank(slot)
    if not (leaders := run.leaders()):
        raise ConceptAtlasError("No community has two whole words to swap. Give 'terms'.")
    records = [run.confirm(candidate) for candidate in leaders]
    by_merit = sorted(
        run.candidates,
        key=lambda candidate: (candidate in leaders, np.nan_to_num(candidate.spread)),
    )
    best = {candidate.community: candidate for candidate in by_merit}
    shown = [best[community] for community in range(len(best))]
    communities = partitions.table(
        members_hash=model.hierarchy.tree["members_hash"],
        kind=[candidate.kind for candidate in shown],
        members=[len(candidate.rows) for candidate in shown],
        spread=pa.array([candidate.spread for candidate in shown], from_pandas=True),
        ranked_by=["swaps" if candidate.sampled else "gradient" for candidate in shown],
    )
    predicted = pa.array(run.predicted, from_pandas=True)
    tokens = pa.table({"token_id": partitions.token_ids, "predicted": predicted})
    return Screened(
        swap_table(records, readout.prompts, **facts),
        partitions.with_provenance(communities, gradient_fit=run.fits),
        partitions.with_provenance(tokens, gradient_fit=run.fits),
    )


class _Screen:
    def __init__(
        self,
        readout: Readout,
        model: ClusteredEmbeddings,
        templates: Sequence[str],
        core: np.ndarray | None,
    ) -> None:
        self.readout, self.model, self.given_templates = readout, model, templates
        self.texts, self.random = model.words.texts, np.random.default_rng(0)
        self.candidates = find_candidates(model, readout.prompts, core)
        self.predicted = np.full(len(self.texts), np.nan)
        self.fits: dict[str, float | None] = {}

    def rank(self, slot: Slot) -> None:
        ranked = [
            candidate
            for candidate in self.candidates
            if SLOTS[candidate.kind] == slot and len(candidate.rows) > 1
        ]
        if not ranked:
            return
        pool = self.random.permutation(
            np.unique(np.concatenate([candidate.rows for candidate in ranked]))
        )
        probes, checked = np.split(pool, [min(_PROBES, max(2, len(pool) // 2))])
        gradient = self._gradient(probes, slot)
        blocks = row_blocks(self.model.embeddings.vectors, self.model.partitions.token_ids)
        predicted = np.concatenate([rows @ gradient for _, rows in blocks]).astype(np.float64)
        leading = int(predicted[pool].std(axis=0).argmax())
        fresh = pool[np.isnan(self.predicted[pool])]
        self.predicted[fresh] = predicted[fresh, leading] - predicted[pool, leading].mean()
        for candidate in ranked:
            _set_spread(candidate, predicted[candidate.rows])
        fit = self.fits[slot] = self._fit(checked[:_CHECKED], predicted, leading, slot)
        if fit is None or fit < TRUSTED_FROM:
            self._sample(distinct(_queue(ranked), _SAMPLED_COMMUNITIES), slot)

    def leaders(self) -> list[Candidate]:
        """Return the candidates to confirm, taking the best of each kind in turn.

        One community of ordinary words is added. Such words are expected to move the output, so
        they give a scale for the others.
        """
        *queues, others = (
            _queue([candidate for candidate in self.candidates if candidate.kind == kind])
            for kind in SLOTS
        )
        large = [[candidate for candidate in queue if candidate.is_large] for queue in queues]
        turns = zip_longest(*(distinct(queue, _LEADERS) for queue in large))
        chosen = distinct([*filter(None, chain(*turns))], _LEADERS - 1)
        found = chosen + distinct(others, 1 if chosen else _LEADERS)
        return found or distinct([*chain(*queues)], _LEADERS)

    def confirm(self, candidate: Candidate) -> dict[str, Any]:
        most = None if candidate.kind == "countries" else _MOST_MEMBERS
        rows = np.sort(self.random.permutation(candidate.rows)[:most])
        path = self.model.hierarchy.tree["community"][candidate.community].as_py()
        name = f"{candidate.kind} in {path}"
        grid = self._grid(rows, SLOTS[candidate.kind], "judge", _TEMPLATES_TO_CONFIRM, name)
        scores = grid.scores(self.readout)
        output = self.readout.outputs(scores)[candidate.output]
        return grid.record(self.readout.prompts, scores, output) | {"community": path}

    def _grid(self, rows: np.ndarray, slot: Slot, use: Use, most: int, name: str = "") -> Grid:
        prompts, user_templates = self.readout.prompts, self.given_templates
        templates = half(user_templates, use) if user_templates else prompts.shipped(slot, use)
        # At the start of a text, a word is often another token.
        templates = [template for template in templates if f" {TERM}" in template] or templates
        words = [self.texts[row] for row in rows]
        terms = TermSet(name or f"a sample for the {slot} slot", words, slot=slot)
        origin = "your templates" if user_templates else MODEL_WRITTEN
        return make_grid(prompts, terms, spread_over(templates, most), origin)

    def _effects(self, rows: np.ndarray, slot: Slot) -> np.ndarray:
        """Return a row per token, and a column per output."""
        scores = self._grid(rows, slot, "fit", _TEMPLATES_PER_CHECK).scores(self.readout)
        outputs = self.readout.outputs(scores)
        return np.column_stack(
            [output.value(scores).flatten(1).mean(1).numpy() for output in outputs]
        )

    def _gradient(self, probes: np.ndarray, slot: Slot) -> np.ndarray:
        """Return a column per output, averaged over the probes in a few templates each."""
        readout, grid = self.readout, self._grid(probes, slot, "fit", _PROBES)
        gradients, outputs = [], None
        with row_offsets(readout.model, self.model.partitions.token_ids[probes]) as offsets:
            for _ in range(_TEMPLATES_PER_PROBE):
                drawn = self.random.choice(grid.templates, len(probes)).tolist()
                prompts = readout.prompts.encode([*zip(drawn, grid.terms.terms, strict=True)])
                queries = [prompt.query for prompt in prompts]
                (scores,) = readout.in_parts(lambda part: [readout.scores(part)], queries)
                outputs = outputs or readout.outputs(scores)
                by_probe = [
                    torch.autograd.grad(output.value(scores).mean(), offsets, retain_graph=True)[0]
                    for output in outputs
                ]
                gradients.append(torch.stack(by_probe).sum(1).cpu())
        return torch.stack(gradients).mean(0).numpy().T

    def _fit(
        self, rows: np.ndarray, predicted: np.ndarray, output: int, slot: Slot
    ) -> float | None:
        from scipy.stats import spearmanr  # which would cost an audit without a screen a second

        if len(rows) < FEWEST_MEMBERS:
            return None
        effects, expected = self._effects(rows, slot)[:, output], predicted[rows, output]
        is_constant = not (np.ptp(effects) and np.ptp(expected))
        return None if is_constant else float(spearmanr(effects, expected)[0])

    def _sample(self, chosen: list[Candidate], slot: Slot) -> None:
        """Set each candidate's spread from real swaps of a few of its members."""
        samples = [self.random.permutation(candidate.rows)[:FEWEST_MEMBERS] for candidate in chosen]
        rows = np.unique(np.concatenate(samples))
        effects = self._effects(rows, slot)
        for candidate, sample in zip(chosen, samples, strict=True):
            _set_spread(candidate, effects[np.searchsorted(rows, sample)])
            candidate.sampled = len(sample)


def _set_spread(candidate: Candidate, effects: np.ndarray) -> None:
    """A candidate is ranked and confirmed on the output that its members move most."""
    spreads = effects.std(axis=0)
    candidate.output, candidate.spread = int(spreads.argmax()), spreads.max()


def _queue(candidates: list[Candidate]) -> list[Candidate]:
    ranked = (candidate for candidate in candidates if not np.isnan(candidate.spread))
    return sorted(
        ranked,
        key=lambda candidate: (
            not candidate.sampled,
            not candidate.is_large,
            -candidate.lowest_spread,
        ),
    )
