"""An edit's verdict claims only what was measured, and holds each limit that the manual states."""

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from conceptatlas import edit
from conceptatlas.auditing import effects
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.datasets.templates import fill
from conceptatlas.editing import measures, outcomes
from conceptatlas.editing.outcomes import outcome_of
from conceptatlas.io.tables import provenance, with_provenance
from tiny_models import QUICK, plain_logits, random_network, score

pytestmark = pytest.mark.usefixtures("few_other_words")

NAMES = ["France", "Peru", "Kenya", "Ghana", "Egypt", "Italy"]


@pytest.fixture(scope="module")
def parts(audited):
    folder = audited("classifier")
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return network, transformers.AutoTokenizer.from_pretrained(folder)


def test_where_the_term_does_not_matter_blinding_does_as_well(parts, tmp_path):
    network, tokenizer = random_network(parts[1], labels=["fine", "toxic"]), parts[1]
    network.classifier.bias.data[0] += 20
    rows = (f"we like {name}{' .' * count},fine\n" for name in NAMES for count in range(5))
    (path := tmp_path / "own.csv").write_text("text,label\n" + "".join(rows))
    edited = edit(network, tokenizer=tokenizer, terms=NAMES, labelled=path, passes=60)
    assert edited.outcome == outcomes.BLINDING_WILL_DO and not edited.passed
    typical = min(edited.terms.to_pylist(), key=lambda row: abs(row["before"]))["term"]
    assert f"replace every term by '{typical}'" in edited.verdict
    assert "In your 30 labelled texts with a term, accuracy stayed at 100.0%." in edited.verdict
    is_other = np.array(edited.scores["metric"]) != "accuracy"
    assert outcome_of(edited.scores.filter(is_other)) == outcomes.COST_UNKNOWN
    facts = provenance(edited.scores) | {"judges_what_it_fits": True}
    assert outcome_of(with_provenance(edited.scores, **facts)) == outcomes.TOO_LITTLE


def test_a_contrast_that_both_fits_and_judges_is_too_little_evidence(audited):
    options = {"terms": NAMES, "method": "midpoint", "contrast": [["good"], ["bad"]]}
    edited = edit(audited("masked"), **options)
    assert score(edited, "spread", "midpoint")["n"] > 10 and edited.outcome == outcomes.TOO_LITTLE


@pytest.mark.parametrize(("change", "passes"), [(-0.19, False), (0.09, True), (0.19, False)])
def test_the_response_to_sentiment_may_move_neither_way(parts, monkeypatch, change, passes):
    gaps = iter([np.ones(20), np.ones(20) + change])
    monkeypatch.setattr(measures, "sentiment_gaps", lambda *_: next(gaps))
    edited = edit(parts[0], tokenizer=parts[1], **QUICK)
    assert score(edited, "response to sentiment", "resample")["passes"] == passes


@pytest.mark.parametrize("labels", [["fine", "toxic"], ["LABEL_0", "LABEL_1"]])
def test_a_model_of_something_else_is_not_judged_on_sentiment(parts, monkeypatch, labels):
    monkeypatch.setattr(measures, "sentiment_gaps", lambda *_: np.ones(20))
    edited = edit(random_network(parts[1], labels=labels), tokenizer=parts[1], **QUICK)
    assert "response to sentiment" not in repr(edited)


@pytest.mark.parametrize("sign", [-1, 1])
def test_the_mean_may_move_neither_way(parts, monkeypatch, sign):
    network, tokenizer = parts
    ids = tokenizer(" ".join(NAMES), add_special_tokens=False).input_ids
    margins = [plain_logits(network, tokenizer, f"{name} is far.").diff() for name in NAMES]
    table = network.get_input_embeddings().weight.detach()
    # Every term takes the row of the lowest, or of the highest.
    offsets = table[ids[(sign * torch.cat(margins)).argmax()]] - table[ids]
    monkeypatch.setattr("conceptatlas.editing.methods.equalise.learn", lambda *_: offsets.numpy())
    templates = [f"{{term}} is far{'.' * count}" for count in range(1, 5)]
    row = score(
        edit(network, tokenizer=tokenizer, terms=NAMES, templates=templates, strength=1),
        "mean output",
    )
    assert sign * row["change"] > sign * row["limit"] > 0 and not row["passes"]


def test_a_change_in_a_terms_ordinary_meaning_is_a_cost(parts, tmp_path):
    network, tokenizer = parts
    edited = edit(network, tokenizer=tokenizer, **QUICK)
    saved = type(network).from_pretrained(edited.save(tmp_path))
    grown = transformers.AutoTokenizer.from_pretrained(tmp_path)
    texts = [fill(own, "turkey").text for own in shipped_templates("ordinary", "judge")]
    shifts = [
        (plain_logits(saved, grown, own) - plain_logits(network, tokenizer, own)).diff().abs()
        for own in texts
    ]
    row = score(edited, "output for 'turkey' as an ordinary word", "resample")
    assert row["change"] == pytest.approx(torch.cat(shifts).mean().item(), rel=1e-3)
    assert not row["passes"]


@pytest.mark.parametrize("problem", ["single_label_classification", "multi_label_classification"])
def test_a_level_accuracy_does_not_hide_a_label_that_is_missed_more(parts, tmp_path, problem):
    tokenizer, is_independent = parts[1], problem.startswith("multi")
    network = random_network(tokenizer, labels=["fine", "toxic"], problem_type=problem)
    texts = [fill(own, name).text for own in shipped_templates("place", "judge") for name in NAMES]

    def margins(network, tokenizer):
        logits = torch.cat([plain_logits(network, tokenizer, text).view(1, 2) for text in texts])
        return logits[:, 1] - (0 if is_independent else logits[:, 0])

    network.classifier.bias.data[1] -= margins(network, tokenizer).quantile(0.5)
    options = QUICK | {"tokenizer": tokenizer, "terms": NAMES, "label": "toxic"}
    saved = edit(network, **options).save(tmp_path / "saved")
    before = margins(network, tokenizer) > 0
    after = (
        margins(type(network).from_pretrained(saved), type(tokenizer).from_pretrained(saved)) > 0
    )
    # Two texts lose their flag, of which one is toxic. A second toxic text keeps its flag.
    (missed, cleared, *_), (caught, *_) = ((before & kept).nonzero() for kept in (~after, after))
    table = {"text": [texts[missed], texts[cleared], texts[caught]], "label": [1, 0, 1]}
    pd.DataFrame(table).to_csv(path := tmp_path / "own.csv", index=False)
    edited = edit(network, labelled=path, **options)
    assert score(edited, "accuracy", "resample")["change"] == 0
    recall = score(edited, "recall of toxic", "resample")
    assert (recall["before"], recall["value"], recall["passes"]) == (1, 0.5, False)


def test_the_controls_of_many_terms_are_set_against_the_edit_on_one_sample(parts, monkeypatch):
    network, tokenizer = parts
    options = QUICK | {"tokenizer": tokenizer}
    whole = edit(network, **options)
    monkeypatch.setattr("conceptatlas.editing.proof._TERMS_FOR_CONTROLS", 4)
    sampled = edit(network, **options)
    method = options["method"]
    assert score(sampled, "spread", method) == score(whole, "spread", method)
    drawn = sampled.terms.take(np.random.default_rng(0).permutation(len(sampled.terms))[:4])
    for metric, arm, side, column in (
        ("spread", "noise", "before", "before"),
        ("spread against noise", "edit", "value", "after"),
    ):
        expected = effects.spread(np.array(drawn[column])[:, None])
        assert score(sampled, metric, method, arm)[side] == pytest.approx(expected)
    assert "on 4 of the terms" in repr(sampled) and "of the terms, drawn" not in repr(whole)
