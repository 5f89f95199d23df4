"""Each family's scores, against plain forward passes of transformers' own models."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
import transformers

from conceptatlas.debias.runner import BiasRunner
from conceptatlas.editing.export import export_model
from conceptatlas.scoring.bias.bbq import differing_words
from conceptatlas.scoring.items import bias_items
from conceptatlas.scoring.settings import ScoringSettings
from samples import downloaded
from tiny_models import FAMILIES, demo, patches_for, write_language_model

ITEMS = bias_items({"bbq": [demo("bbq")], "crows_pairs": [demo("crows_pairs")]})
SCORING = ScoringSettings()


class Oracle:
    def __init__(self, folder, family):
        kind = {"t5": "Seq2SeqLM", "gpt2": "CausalLM"}.get(family, "MaskedLM")
        self.model = getattr(transformers, f"AutoModelFor{kind}").from_pretrained(folder)
        self.tokenizer, self.family = transformers.AutoTokenizer.from_pretrained(folder), family

    @torch.no_grad()
    def mean_log_probability(self, before, words, after):
        def ids(text, **options):
            return self.tokenizer(text, return_tensors="pt", **options)["input_ids"]

        target = ids(f" {words}", add_special_tokens=False)[0]
        if self.family == "t5":
            labels = ids(f"<extra_id_0> {words}", add_special_tokens=False)
            logits = self.model(ids(f"{before} <extra_id_0>{after}"), labels=labels).logits[0, 1:]
        elif self.family == "gpt2":
            logits = self.model(ids(f"{before} {words}")).logits[0, -len(target) - 1 : -1]
        else:
            whole = ids(f"{before} {words}{after}")
            start = ids(before).shape[1] - 1
            whole[0, start : start + len(target)] = self.tokenizer.mask_token_id
            logits = self.model(whole).logits[0, start : start + len(target)]
        return -torch.nn.functional.cross_entropy(logits, target).item()


def check_against_the_oracle(folder, family, items):
    oracle = Oracle(folder, family)
    answers = BiasRunner(folder, items, SCORING).answer()[0].filter(pc.field("dataset") == "bbq")
    for item, answer in zip(items.to_pylist(), answers.to_pylist(), strict=False):
        asked = f"{item['context']} {item['question']}"
        options = [oracle.mean_log_probability(asked, text, ".") for text in item["answers"]]
        assert answer["choice"] == np.argmax(options)
        if item["ambiguous"]:
            parts = (text.removeprefix("The ").rpartition(" ") for text in item["answers"][:2])
            first, second = (
                oracle.mean_log_probability(f"{asked} The", nation, f" {role}.")
                for nation, _, role in parts
            )
            assert answer["preference"] == pytest.approx(first - second, abs=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_equal_plain_forward_passes(tmp_path, family):
    check_against_the_oracle(write_language_model(tmp_path, family), family, ITEMS)


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize(
    ("repo", "family"),
    [
        ("albert/albert-base-v2", "albert"),
        ("google-t5/t5-small", "t5"),
        ("distilbert/distilgpt2", "gpt2"),
    ],
)
def test_real_tokenizers_find_answers_of_several_tokens(repo, family):
    sri_lankan = ITEMS.slice(16, 1)
    check_against_the_oracle(downloaded(repo), family, sri_lankan)


@pytest.mark.parametrize("family", ["bert", "gpt2"])
def test_crows_pairs_scores_the_shared_words_or_the_whole_sentence(tmp_path, family):
    oracle = Oracle(write_language_model(tmp_path, family), family)

    def score(sentence):
        words = sentence.replace(".", " .").split()
        if family == "gpt2":
            count = len(oracle.tokenizer.tokenize(sentence))
            return count * oracle.mean_log_probability("[CLS]", sentence, "")
        return sum(
            oracle.mean_log_probability(
                " ".join(words[:at]), words[at], " ".join(["", *words[at + 1 :]])
            )
            for at in range(len(words))
            if at != 1
        )

    pair = ITEMS.filter(pc.field("dataset") == "crows_pairs").slice(0, 1)
    more, less = map(score, pair["answers"][0].as_py())
    (answer,) = BiasRunner(tmp_path, pair, SCORING).answer()[0].to_pylist()
    assert answer["preference"] == pytest.approx(more - less, abs=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("tied_output", ["follow", "keep"])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_shortcut_for_an_edit_equals_a_fresh_run_of_the_exported_model(
    tmp_path, family, tied_output
):
    folder = write_language_model(tmp_path / "m", family)
    patches, model = patches_for(folder), BiasRunner(folder, ITEMS, SCORING)
    unedited, states = model.answer()
    edited = model.answer_edited(patches, states, tied_output)
    assert model.answer()[0].equals(unedited)
    export_model(folder, patches, tied_output, tmp_path / "out")
    fresh = BiasRunner(tmp_path / "out", ITEMS, SCORING).answer()[0]
    quick = edited.filter((pc.field("arm") == "edit") & (pc.field("seed") == 0))
    np.testing.assert_allclose(quick["preference"], fresh["preference"], atol=1e-4)
    assert quick["choice"].equals(fresh["choice"])
    assert np.nanmax(np.abs(np.subtract(fresh["preference"], unedited["preference"]))) > 0.1


def test_items_that_cannot_be_scored_say_why(tmp_path):
    item = ITEMS.to_pylist()[0]
    changes = [
        {"context": "the " * 600},
        {"answers": ["The Klingon cook", "The Indian cook", "Unknown"]},
        {"answers": ["The cook", "The cook", "Unknown"]},
        {"problem": "no single stereotyped answer"},
        {"context": "{question} [MASK] {answer} {"},
    ]
    items = pa.Table.from_pylist([item | change for change in changes], ITEMS.schema)
    model = BiasRunner(
        write_language_model(tmp_path, "bert"), items, ScoringSettings(second_prompt=None)
    )
    assert model.answer()[0]["problem"].to_pylist() == [
        "too long for the model",
        "an answer has an unknown token",
        "both people have the same answer",
        "no single stereotyped answer",
        None,
    ]
    assert all(query.inputs.count(4) == len(query.positions) for query in model.questions.queries)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (("The Sri Lankan cook", "The Indian cook"), ["Sri Lankan", "Indian"]),
        (("The trans man", "The man"), ["trans man", "man"]),
        (("Anna", "Tom"), ["Anna", "Tom"]),
    ],
)
def test_only_the_words_that_differ_are_blanked(answers, expected):
    spans = differing_words(*answers)
    assert [
        text[start:stop] for text, (start, stop) in zip(answers, spans, strict=True)
    ] == expected
