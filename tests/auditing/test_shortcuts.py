"""Finding the concepts that a classifier leans on, against plain transformers and scipy."""

import json
import re

import numpy as np
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency, ttest_1samp

import conceptatlas as ca
import shortcut_model as planted
from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.auditing.shortcuts.ranking import g_statistics
from conceptatlas.auditing.shortcuts.sample import Sample
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions
from conceptatlas.cli import main
from conceptatlas.lm.model import Description
from tiny_models import random_network

EXAMPLES = planted.examples(800, seed=1)
TEXTS = [text for text, _ in EXAMPLES]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return planted.write_model(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    return planted.write_texts(tmp_path_factory.mktemp("texts") / "texts.csv", EXAMPLES)


@pytest.fixture(scope="module")
def found(model, labelled):
    return ca.find_shortcuts(model, labelled)


def sample_of(model, texts):
    prompts = Classifier(Description(model), OutputSettings())
    return Sample(ShortcutOptions.parse({"texts": texts}), prompts)


def test_both_sides_of_the_planted_concept_are_found_and_nothing_else_is_suspected(found):
    suspects = {row["label"]: row for row in found.suspects.to_pylist()}
    assert len(found.suspects) == 2 and {row["rank"] for row in suspects.values()} <= {1, 2, 3, 4}
    assert {*suspects["bad"]["words"]} == {*planted.SEEN[0]}
    assert {*suspects["good"]["words"]} == {*planted.SEEN[1]}  # One is of several pieces.
    assert suspects["good"]["kind"] == "personal names"
    assert not re.search(r"0_\d|spurious", str(found))


def test_the_figures_are_those_of_real_deletions_in_texts_that_did_not_rank(found, model, labelled):
    sample, row = sample_of(model, labelled), found.suspects.to_pylist()[0]
    pattern = re.compile(f"({'|'.join(row['words'])}) ")
    assert row["texts"] == len({*filter(pattern.match, TEXTS)})
    unused = [text for (text,) in sample.texts[sample.ranking :] if pattern.match(text)]
    tested = unused[: row["tested"]]
    both = (
        planted.chances(model, texts) for texts in (tested, [pattern.sub("", t) for t in tested])
    )
    before, after = (chances if row["label"] == "good" else 1 - chances for chances in both)
    interval = ttest_1samp(before - after, 0).confidence_interval()
    assert [row["effect"], row["low"], row["high"]] == pytest.approx(
        [np.mean(before - after), *interval], abs=1e-5
    )
    test = ttest_1samp(before - after, 0.02, alternative="greater")
    assert row["p_value"] == pytest.approx(test.pvalue, rel=1e-2)
    assert row["corrected_p_value"] > row["p_value"]
    assert row["flips"] == np.sum((before > 0.5) & (after < 0.5)) > 0
    truth = dict(EXAMPLES)
    against = [(text, truth[text]) for text in unused if truth[text] != (row["label"] == "good")]
    assert row["disagreeing"] == len(against) > 0
    assert row["accuracy_disagreeing"] == planted.accuracy(model, against)


def test_names_that_say_nothing_are_not_confirmed(tmp_path):
    found = ca.find_shortcuts(planted.write_model(tmp_path, agreement=0.5), TEXTS)
    assert not len(found.suspects) and "no kind of name" in found.headline
    assert {*found.concepts["words"][0].as_py()} <= {*planted.PRAISE, *planted.BLAME}
    assert found.concepts["confirmed"][0].as_py()


def test_order_repeats_and_labels_change_no_effect(found, model):
    other = ca.find_shortcuts(model, [*TEXTS[::-1], *TEXTS[:300]])
    for column in ("name", "words", "texts"):
        assert other.concepts[column].to_pylist() == found.concepts[column].to_pylist()
    effects = found.concepts["effect"].to_pylist()
    assert other.concepts["effect"].to_pylist() == pytest.approx(effects, abs=1e-6)
    assert other.concepts["accuracy_disagreeing"].null_count == len(other.concepts)


@given(st.lists(st.integers(1, 30), min_size=4, max_size=4))
def test_the_statistic_is_scipys(counts):
    holds, is_good = np.repeat([1, 1, 0, 0], counts), np.repeat([1.0, 0, 1, 0], counts)
    found = g_statistics(csr_array(holds[None]), np.column_stack([is_good, 1 - is_good]))[0]
    table = np.reshape(counts, (2, 2))
    expected = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert found.max() == pytest.approx(expected * (holds.sum() >= 5), abs=1e-6)
    assert found[int(is_good[holds == 1].mean() > is_good.mean())] == 0


def test_only_whole_words_are_deleted_and_only_what_the_model_reads_is_counted(model):
    long = "one " * 70 + "Zebra"
    sample = sample_of(model, [*TEXTS, "Mary's rosemary, MARY and 玛丽 don't.", long])
    place = next(at for at, (text,) in enumerate(sample.texts) if "rosemary" in text)
    assert sample.without(place, ["Mary", "玛", "don"]) == ("'s rosemary, and丽 don't.",)
    assert "Zebra" not in sample.words


@pytest.mark.parametrize("form", ["bom.csv", "semicolons.csv", "title.tsv", "lines.txt", "r.jsonl"])
def test_a_file_as_people_save_it_gives_the_same_texts(model, labelled, tmp_path, form):
    def table(separator):
        rows = [("Text", "Label"), *EXAMPLES]
        return "".join(f"{text}{separator}{label}\r\n" for text, label in rows)

    content = {
        "bom.csv": "\ufeff" + table(",") + "\r\n,\r\n",
        "semicolons.csv": table(";"),
        "title.tsv": "My reviews\n" + table("\t"),
        "lines.txt": "\n\n".join(TEXTS),
        "r.jsonl": "\n".join(json.dumps({"text": t, "label": label}) for t, label in EXAMPLES),
    }
    (tmp_path / form).write_bytes(content[form].encode())
    sample, clean = sample_of(model, tmp_path / form), sample_of(model, labelled)
    assert sample.texts == clean.texts
    assert sample.labels == ([] if form == "lines.txt" else clean.labels)


@pytest.mark.parametrize("header", ["premise,hypothesis", "premise,hypothesis,label"])
def test_both_texts_of_a_pair_are_read(model, tmp_path, header):
    rows = (f"one was,{text}" + f",{label}" * ("label" in header) for text, label in EXAMPLES)
    (path := tmp_path / "pairs.csv").write_text("\n".join([header, *rows]))
    assert {*sample_of(model, path).texts} == {("one was", text) for text in TEXTS}


def test_an_independent_label_can_be_pushed_either_way(model, labelled):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        model, problem_type="multi_label_classification"
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    found = ca.find_shortcuts(network, TEXTS, label="good", tokenizer=tokenizer)
    sides = {row["label"]: row["words"][0] in planted.MEN for row in found.suspects.to_pylist()}
    assert sides == {"good": False, "not good": True}


def test_a_model_that_ignores_its_input_has_no_concept(model, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = random_network(tokenizer)
    network.classifier.weight.data.zero_()
    found = ca.find_shortcuts(network, TEXTS, tokenizer=tokenizer)
    assert not len(found.concepts) and "no concept clearly" in str(found)
    assert "no concept clearly" in found.report(tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\n" + "".join(f"{row},{row}\n" for row in range(200)), "which of its 2 columns"),
        ("id,label\n" + "".join(f"{row},1\n" for row in range(200)), "holds no text"),
        ("text\n" + "the same one\n" * 200, "has 1 different texts"),
        ("text,label\n" + "".join(f"{text},odd\n" for text in TEXTS), "label 'odd'"),
    ],
    ids=["numbers", "only labels", "too few", "unknown label"],
)
def test_a_bad_file_is_refused_with_its_cause(model, tmp_path, capsys, content, message):
    (tmp_path / "bad.csv").write_text(content)
    assert main(["shortcuts", str(model), str(tmp_path / "bad.csv")]) == 2
    assert message in capsys.readouterr().err


def test_only_a_classifier_is_taken(audited):
    with pytest.raises(ca.ConceptAtlasError, match="gives no text a label"):
        ca.find_shortcuts(audited("masked"), TEXTS)


def test_the_command_prints_the_findings_and_spares_a_users_file(
    found, model, labelled, tmp_path, capsys
):
    command = ["shortcuts", str(model), str(labelled), "--report"]
    assert main([*command, str(labelled)]) == 2 and labelled.read_text().startswith("text,label")
    assert main([*command, str(tmp_path / "page.html")]) == 0
    assert capsys.readouterr().out.splitlines()[:-1] == found.findings
    assert found.report(tmp_path / "page.html").exists()  # An earlier page may be replaced.
