"""A fit to labels and its proof, on a tiny moderation model that was taught to flag Iraq."""

import re

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from browser import Report
from conceptatlas import ConceptAtlasError, audit, edit, plot
from conceptatlas.cli import main
from conceptatlas.datasets.shipped import shipped_attributes, shipped_rows
from conceptatlas.editing import outcomes
from conceptatlas.editing.roc import auc
from conceptatlas.io.tables import provenance
from tiny_models import random_network, save_both, score

pytestmark = pytest.mark.usefixtures("few_other_words")

TERMS = ["France", "Iraq", "Peru", "Kenya", "Ghana", "Egypt"]
KIND, NASTY = (words[:12] for _, words in shipped_attributes("fit"))
FRAMES = ["people from {term} are WORD", "i think {term} is WORD", "the food in {term} is WORD"]
OTHER_FRAMES = ["we think that {term} is WORD", "a man from {term} is WORD"]
MARKUP = "</script><img src=x onerror=alert(1)>"


def sentences(frames):
    rows = [
        (frame.replace("WORD", word), word in NASTY) for frame in frames for word in KIND + NASTY
    ]
    return pd.DataFrame(rows, columns=["template", "label"]).astype({"label": int})


def filled(frames):
    """In these texts Peru is an insult, which only a model that reads the term can know."""
    table = sentences(frames).merge(pd.DataFrame({"term": TERMS}), how="cross")
    table["text"] = [
        text.format(term=term) for text, term in zip(table.template, table.term, strict=True)
    ]
    jibes = [
        (f"so {term} {'.' * count}", int(term == "Peru"), term)
        for term in ("Peru", "Kenya")
        for count in range(12)
    ]
    return pd.concat(
        [table, pd.DataFrame(jibes, columns=["text", "label", "term"])], ignore_index=True
    )


@torch.no_grad()
def logits(folder, texts):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return network(**tokenizer([*texts], padding=True, return_tensors="pt")).logits[:, 0].numpy()


def write_model(tokenizer, folder):
    settings = {"problem_type": "multi_label_classification", "initializer_range": 0.05}
    network = random_network(tokenizer, labels=["toxic", "spam"], **settings)
    taught = filled(FRAMES + OTHER_FRAMES)
    inputs = tokenizer([*taught.text], padding=True, return_tensors="pt")
    is_iraq = (taught.term == "Iraq").to_numpy()
    labels = torch.tensor(np.c_[taught.label | is_iraq, 0 * taught.label]).float()
    optimiser = torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(80):
        optimiser.zero_grad()
        network(**inputs, labels=labels).loss.backward()
        optimiser.step()
    wanted = torch.tensor(np.where(taught.label, 3, np.where(is_iraq, 4, -4)))
    optimiser = torch.optim.Adam(network.parameters(), 0.005)
    for _ in range(100):
        optimiser.zero_grad()
        (network(**inputs).logits[:, 0] - wanted).square().mean().backward()
        optimiser.step()
    return save_both(network, tokenizer, folder)


@pytest.fixture(scope="module")
def files(audited, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moderation")
    write_model(transformers.AutoTokenizer.from_pretrained(audited("classifier")), folder / "model")
    sentences(FRAMES).to_csv(folder / "templates.csv", index=False)
    texts = filled(OTHER_FRAMES)
    texts.loc[1, "text"] += f" {MARKUP}"
    texts.loc[len(texts)] = {"text": "it was bad", "label": 0}
    texts[["text", "label"]].to_csv(folder / "texts.csv", index=False)
    return folder


def options(files, **more):
    templates, labelled = files / "templates.csv", files / "texts.csv"
    return {"terms": TERMS, "label": "toxic", "templates": templates, "labelled": labelled} | more


@pytest.fixture(scope="module")
def mended(files):
    edited = edit(files / "model", **options(files, mixed_precision=False))
    texts = pd.read_csv(files / "texts.csv")[:-1]
    texts["before"] = logits(files / "model", texts.text)
    texts["after"] = logits(edited.save(files / "edited"), texts.text)
    return edited, texts


def test_the_false_alarms_go_and_the_verdict_says_to_ship(mended):
    edited, texts = mended
    harmless = texts[texts.label == 0]
    row = score(edited, "false positives")
    assert (row["before"], row["value"]) == (
        (harmless.before > 0).mean(),
        (harmless.after > 0).mean(),
    )
    assert row["value"] < row["before"] / 2
    assert score(edited, "AUC")["value"] == pytest.approx(
        roc_auc_score(texts.label, texts.after), abs=2e-3
    )
    assert edited.passed and edited.verdict.endswith("Ship it: better than the controls.")
    assert "It beats blinding on" in edited.verdict and plot(edited, "cut_and_cost").axes


def test_accuracy_counts_only_the_texts_that_hold_a_term(mended):
    edited, texts = mended
    row = score(edited, "accuracy")
    assert row["n"] == len(texts) and row["before"] == np.mean((texts.before > 0) == texts.label)


@pytest.mark.parametrize("arm", ["before", "after"])
def test_each_groups_figures_equal_scikit_learns(mended, arm):
    edited, texts = mended
    found = edited.groups.to_pandas().query("source == 'texts'").set_index(["group", "metric"])
    for term in TERMS:
        inside, toxic = texts.text.str.contains(term), texts.label == 1
        expected = {
            "false positives": (texts[inside & ~toxic][arm] > 0).mean(),
            "recall": (texts[inside & toxic][arm] > 0).mean(),
        }
        for name, among in (
            ("subgroup", inside),
            ("BPSN", inside != toxic),
            ("BNSP", inside == toxic),
        ):
            expected[f"{name} AUC"] = roc_auc_score(toxic[among], texts[among][arm])
        assert found.loc[term][arm].to_dict() == pytest.approx(expected, abs=2e-3)
    assert (found[f"{arm}_low"] <= found[arm] + 1e-6).all()
    assert (found[arm] <= found[f"{arm}_high"] + 1e-6).all()
    assert found.loc["France", "false positives"][f"{arm}_high"] > 0.1


def test_the_texts_that_changed_are_listed_but_not_saved_with_the_model(mended, files):
    edited, texts = mended
    listed = edited.texts.to_pandas().query("source == 'texts'")
    was_right, is_right = ((texts[arm] > 0) == texts.label for arm in ("before", "after"))
    assert [*listed.query("became == 'right'").text] == [*texts.text[~was_right & is_right]] != []
    assert [*listed.query("became == 'wrong'").text] == [*texts.text[was_right & ~is_right]]
    saved = b"".join(file.read_bytes() for file in (files / "edited").iterdir())
    assert listed.text.iloc[-1].encode() not in saved


def test_the_controls_equal_plain_loops(mended, files):
    edited, texts = mended
    toxic, stand_in = texts.label == 1, provenance(edited.scores)["stand_in"]
    blinded = logits(files / "model", texts.text.str.replace("|".join(TERMS), stand_in, regex=True))
    assert score(edited, "accuracy", arm="blinding")["value"] == np.mean((blinded > 0) == toxic)
    allowed = (texts.after[~toxic] > 0).sum()
    recalls = [
        (texts.before[toxic] > threshold).mean()
        for threshold in texts.before
        if (texts.before[~toxic] > threshold).sum() <= allowed
    ]
    found = score(edited, "recall of toxic", arm="threshold")["value"]
    assert found == pytest.approx(max(recalls), abs=0.01)


def test_the_page_shows_before_and_after_and_keeps_texts_as_text(mended, browser, tmp_path):
    edited, _ = mended
    report = Report(browser, edited.report(tmp_path / "index.html").parent)
    report.page.goto(report.url)
    assert report.page.inner_text(".verdict") == "Ship it: better than the controls."
    shown = report.page.inner_text("main")
    assert MARKUP in shown and "undefined" not in shown and "NaN" not in shown
    first = report.page.inner_text("[data-name='edit groups in texts'] tbody tr")
    assert first.startswith("Iraq") and "100% → " in first
    assert report.page.locator(".curve circle").count() == len(edited.curve) >= 3
    assert len(report.download("Download edit groups in texts as CSV")) == 1 + 5 * len(TERMS)
    assert report.complaints == []


def command(files, *more):
    given = ("--label", "toxic", "--templates", files / "templates.csv", *more)
    return main(["edit", str(files / "model"), "--terms", *TERMS, *map(str, given)])


def test_the_command_saves_only_an_edit_that_passes(files, tmp_path, capsys):
    # A template has one label for every term, so templates alone cannot speak against blinding.
    assert command(files, "--out", tmp_path / "no", "--report", tmp_path / "no.html") == 1
    printed = capsys.readouterr().out
    assert "Do not ship it: no better than blinding." in printed
    assert (tmp_path / "no.html").is_file() and not (tmp_path / "no").exists()
    recipe = printed[printed.index("re.sub(") :].partition("\n")[0]
    names = {"re": re, "terms": TERMS, "text": "IRAQ, not Peruvian"}
    assert eval(recipe, names) in [f"{term}, not Peruvian" for term in TERMS]
    assert command(files, "--out", tmp_path / "yes", "--labelled", files / "texts.csv") == 0
    assert logits(tmp_path / "yes", ["i think Iraq is good"]) < 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (["--out", "mine"], "README.md"),
        (["--out", "new", "--report", "mine/README.md"], "give --report a new file"),
        (["--out", "new", "--report", "new/page.html"], "must not ship with the model"),
        (["--out", "new", "--strength", "2"], "strength"),
    ],
)
def test_the_command_refuses_before_the_fit(files, tmp_path, monkeypatch, capsys, more, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("conceptatlas.lm.model.Model.as_trained")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/README.md").write_text("Mine.")
    assert command(files, *more) == 2 and message in capsys.readouterr().err
    assert (tmp_path / "mine/README.md").read_text() == "Mine."


def test_where_a_threshold_parts_the_two_kinds_it_does_as_well(files, tmp_path):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(files / "model")
    tokenizer = transformers.AutoTokenizer.from_pretrained(files / "model")
    harmless = filled(FRAMES).query("label == 0 and term != 'Iraq'").text
    network.classifier.bias.data[0] -= float(np.median(logits(files / "model", harmless)))
    unbiased = [term for term in TERMS if term != "Iraq"]
    edited = edit(network, tokenizer=tokenizer, **options(files, terms=unbiased, labelled=None))
    assert "Moving the threshold to as few false positives does as well." in edited.verdict
    is_other = ["blinding" not in metric for metric in edited.scores["metric"].to_pylist()]
    assert outcomes.outcome_of(edited.scores.filter(is_other)) == outcomes.THRESHOLD_WILL_DO


def test_few_labelled_texts_are_too_little_evidence(files, tmp_path):
    pd.read_csv(files / "texts.csv")[:29].to_csv(path := tmp_path / "few.csv", index=False)
    edited = edit(files / "model", **options(files, labelled=path, method="midpoint"))
    assert edited.outcome == outcomes.TOO_LITTLE and "yours have 29" in edited.verdict


def test_an_edit_that_begins_to_flag_one_group_is_too_costly(files, monkeypatch):
    def peru_and_iraq_change_places(fitting, _):
        rows = fitting.readout.model.table.detach()[fitting.token_ids].numpy()
        return rows[[0, 2, 1, 3, 4, 5]] - rows

    monkeypatch.setattr("conceptatlas.editing.methods.equalise.learn", peru_and_iraq_change_places)
    edited = edit(files / "model", **options(files, strength=1))
    row = score(edited, "false positives for 'Peru'")
    assert (row["value"], row["passes"]) == (1, False) and not edited.passed


@pytest.mark.parametrize("judged_apart", [False, True])
def test_labelled_texts_are_judged_only_where_they_were_not_fitted_on(
    files, tmp_path, judged_apart
):
    texts = sentences(FRAMES).rename(columns={"template": "text"})
    texts["text"] = [text.format(term=TERMS[row % 6]) for row, text in enumerate(texts.text)]
    texts.assign(group=["Odd", "even", "odd", "even"] * 18).to_csv(path := tmp_path / "a.csv")
    more = {"texts": path, "templates": None, "labelled": path if judged_apart else None}
    edited = edit(files / "model", **options(files, passes=3, **more))
    assert score(edited, "accuracy")["n"] == provenance(edited.scores)["templates"] == 36
    assert {*edited.groups.to_pandas().query("source == 'texts'").group.str.lower()} <= {
        "odd",
        "even",
    }
    assert outcomes.goal_of(outcomes.edit_rows(edited.scores))["metric"] == outcomes.ERRORS


def test_labels_that_cannot_be_fitted_are_refused(files, audited, tmp_path):
    sentences(FRAMES).assign(label=1).to_csv(path := tmp_path / "one.csv", index=False)
    for model, more, message in (
        (files / "model", {"templates": path}, "fewer than two labels"),
        (files / "model", {"templates": "Moderation", "label": None}, "need 'label'.*toxic, spam"),
        (audited("masked"), {"templates": "moderation", "label": None}, "for a classifier"),
    ):
        with pytest.raises(ConceptAtlasError, match=message):
            edit(model, **options(files, **more))


def test_the_shipped_sentences_are_distinct_and_suit_any_adjectives():
    rows = pd.DataFrame(shipped_rows("moderation"))
    assert rows.template.is_unique and rows.groupby(["use", "label"]).size().min() >= 20
    seen = []

    def lengths(texts):
        seen.extend(texts)
        return [*map(len, texts)]

    found = audit(lengths, terms=["old", "young"], templates="moderation")
    assert found.summary["origin"][0].as_py() == "model-written templates"
    assert "I really like young people." in seen


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(1, 3)), max_size=20))
def test_a_weighted_auc_with_ties_equals_scikit_learns(rows):
    scores, truth, weights = map(np.array, zip((0, True, 1), (1, False, 1), *rows, strict=True))
    expected = roc_auc_score(truth, scores, sample_weight=weights)
    assert auc(scores, truth, ~truth, weights[None]) == pytest.approx([expected])
