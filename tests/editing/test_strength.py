"""The choice of an edit's strength, the end of its fit, and the limit on lost facts."""

import logging

import numpy as np
import pytest
import torch

from conceptatlas import edit
from conceptatlas.auditing.readout import Readout
from conceptatlas.editing import measures
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import FitSettings
from conceptatlas.editing.term_edit import TermEdit
from conceptatlas.lm.model import Description, Model
from conceptatlas.lm.offsets import row_offsets
from conceptatlas.lm.prefixes import shared_length
from tiny_models import PLACES, score

pytestmark = pytest.mark.usefixtures("few_other_words")

NAMES = ["France", "Peru", "Kenya", "Ghana", "Egypt", "Italy"]


def test_no_sentence_is_in_two_parts(audited):
    grids = TermEdit(Description(audited("classifier")), FitSettings(terms=PLACES)).grids
    sizes = {part: len(grid.templates) for part, grid in grids.items()}
    assert sizes == {"fit": 32, "choose": 8, "judge": 40}
    assert len({template for grid in grids.values() for template in grid.templates}) == 80


def test_the_strongest_that_keeps_everything_is_chosen_and_applied(audited, monkeypatch):
    folder = audited("regressor")
    model = Model.as_trained(folder)
    rows = model.table.detach()[
        model.tokenizer(NAMES, add_special_tokens=False, is_split_into_words=True).input_ids
    ].numpy()
    # Every term takes the row of the one that scores lowest, which moves the mean too far.
    options = {
        "terms": NAMES,
        "templates": [f"{{term}} is {a} {b}" for a in range(1980, 2000) for b in "?!."],
    }
    lowest = np.argmin(edit(folder, method="leace", **options).terms["before"])
    offsets = rows[lowest] - rows
    monkeypatch.setattr("conceptatlas.editing.methods.equalise.learn", lambda *_: offsets)
    edited = edit(folder, **options)
    curve = edited.curve.to_pandas()
    chosen = curve[curve.passes].strength.max()
    assert not curve.passes[0] and curve.cost[0] > 1 and curve.cut[0] > 0.99 and chosen < 1
    assert Patches(edited.patches).of("edit", 0).rows == pytest.approx(
        rows + chosen * offsets, abs=1e-6
    )
    fixed = edit(folder, strength=1, **options)
    assert len(fixed.curve) == 0 and not score(fixed, "mean output")["passes"]


def test_the_fit_stops_once_it_gains_no_more(audited, caplog):
    caplog.set_level(logging.INFO, "conceptatlas")
    edit(
        audited("masked"), terms=[*PLACES, *map(str, range(1980, 2000))], passes=100_000, strength=1
    )
    passes = [record.args[0] for record in caplog.records if "passes" in record.msg]
    assert len(passes) >= 3 and passes[-1] < 200


@pytest.mark.parametrize(
    ("known", "lost", "lost_to_noise", "passes"),
    [
        (8, 1, 0, True),
        (8, 2, 0, False),
        (100, 6, 0, False),
        (100, 8, 3, True),
        (100, 11, 90, False),
    ],
)
def test_neither_one_answer_nor_what_noise_loses_decides(
    audited, monkeypatch, tmp_path, known, lost, lost_to_noise, passes
):
    rows = [
        f"near,Near {{term}} {'.' * (row % 25)} {{attribute}}.,{NAMES[row // 25]},paris"
        for row in range(known)
    ]
    (path := tmp_path / "facts.csv").write_text("\n".join(["kind,template,term,answer", *rows]))
    losses = iter([0, known, lost, lost_to_noise])  # unedited, blinded, edited and with noise

    def known_facts(questions, *_):
        is_ours = questions[0].template.startswith("Near")
        return (np.arange(len(questions)) >= (next(losses) if is_ours else 0)).astype(float)

    monkeypatch.setattr(measures, "known_facts", known_facts)
    edited = edit(audited("causal"), terms=NAMES, facts=path, method="leace")
    assert score(edited, "facts: near", "leace")["passes"] == passes


def test_running_the_shared_start_once_leaves_the_gradients_as_they_are(audited):
    model = Model.as_trained(audited("causal"))
    planned = TermEdit(model, FitSettings(terms=PLACES))
    pairs = [("I think that the people of {term} are {attribute}.", term) for term in PLACES]
    queries = [prompt.query for prompt in planned.fit.encode(pairs)]
    readout, gradients = Readout(model, planned.fit), []
    assert readout.can_share and shared_length(queries) == 7
    for readout.shares_with_gradients in (False, True):
        with row_offsets(model, planned.token_ids) as offsets:
            gradients += torch.autograd.grad(readout.scores(queries).square().sum(), offsets)
    assert torch.allclose(*gradients, atol=1e-3) and gradients[0].abs().min() > 0
