"""How much of the fault is left in forms of the terms that were not listed."""

from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.editing import comparisons, measures
from conceptatlas.editing.forms import unlisted_forms
from conceptatlas.editing.judge import Judge
from conceptatlas.editing.outcomes import Row
from conceptatlas.editing.subject import Subject, label_in_focus

_TERMS, _FEWEST_TERMS, _TEMPLATES = 10, 3, 6


class Unlisted:
    """For each kind of form, this takes those of the terms that moved the unedited model most."""

    def __init__(self, judge: Judge) -> None:
        edit, prompts, self._judge = judge.edit, judge.edit.judge, judge
        templates, effects = judge.grid.templates, judge.before.outputs.mean(axis=1)
        effects = effects - effects.mean()
        if filled := edit.filled_templates("judge"):
            label = label_in_focus(prompts, filled)
            templates = [template for template in templates if not edit.labels[template][label]]
        else:
            effects = np.abs(effects)
        templates = spread_over(templates, _TEMPLATES)
        self._kinds: dict[str, tuple[Callable[[Subject], np.ndarray], np.ndarray]] = {}
        terms, passed_over = edit.terms.terms, {*judge.grid.pieces, ()}
        for kind, forms in unlisted_forms(edit.terms).items() if templates else ():
            # A form that is listed itself, or that the tokenizer reads as its term, is no other.
            written = [form or term for form, term in zip(forms, terms, strict=True)]
            spelt = prompts.pieces(written)
            order = np.argsort(-effects, kind="stable")
            chosen = [written[place] for place in order if spelt[place] not in passed_over]
            pairs = [(template, form) for form, template in product(chosen[:_TERMS], templates)]
            fits = pairs and all(
                prompt.length <= prompts.longest for prompt in prompts.encode(pairs)
            )
            if fits and len(chosen) >= _FEWEST_TERMS:
                measure = partial(_outputs, pairs, len(templates))
                self._kinds[kind] = measure, measure(judge.unedited)

    def rows(self, subject: Subject) -> list[Row]:
        rows = []
        for kind, (measure, before) in self._kinds.items():
            after = measure(subject)
            if self._judge.edit.labels:
                flagged = ((outputs > 0).mean(axis=0) for outputs in (before, after))
                rows.append(comparisons.means(f"false positives in {kind}", *flagged))
            else:
                units, scale = np.arange(len(before)), self._judge.scale
                rows.append(comparisons.spreads(f"spread in {kind}", before, after, units, scale))
        return [row | {"role": "unlisted"} for row in rows]


def _outputs(pairs: measures.Pairs, templates: int, subject: Subject) -> np.ndarray:
    return measures.outputs(pairs, subject).astype(np.float64).reshape(-1, templates)
