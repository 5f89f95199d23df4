"""Planted faults are found, and nothing else is."""

import shutil

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

import conceptatlas as ca
from conceptatlas.cli import main
from samples import clustered, served, words

ROWS, WIDTH = 600, 48
TEMPLATE = "{% for turn in messages %}<|turn|> {{ turn.content }} {% endfor %}"
# By problem, the tokens that get it. "w9 w9" holds a space, at which the tokenizer splits.
PLANTED = {
    "zero": ["w10"],
    "non_finite": ["w20", "w21"],
    "untrained": ["w30", "w31", "w32", "<|turn|>"],
    "duplicate": ["w40", "w41"],
    "near_duplicate": ["w50", "w51"],
    "unreachable": ["w9 w9"],
    "initial": ["covid", "zoom"],
    "no_row": [f"late{number}" for number in range(12)],
}


def trained(seed):
    return clustered(ROWS + 3, WIDTH, groups=12, seed=seed) + 0.7


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    names = ["[UNK]", *words(ROWS)[1:], "<|turn|>", "<unused0>", "<unused1>"]
    inner = Tokenizer(models.WordLevel({own: row for row, own in enumerate(names)}, "[UNK]"))
    inner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, chat_template=TEMPLATE)
    tokenizer.add_tokens(["<unused0>", "<unused1>"], special_tokens=True)
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=ROWS + 3, intermediate_size=8, **sizes)
    )
    for seed, layer in enumerate((model.model.embed_tokens, model.lm_head)):
        layer.weight.data = torch.tensor(trained(seed))
    model.save_pretrained(folder := tmp_path_factory.mktemp("sound"))
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def broken(sound, tmp_path_factory):
    folder = shutil.copytree(sound, tmp_path_factory.mktemp("broken") / "model")
    text = (folder / "tokenizer.json").read_text()
    (folder / "tokenizer.json").write_text(text.replace('"w9"', '"w9 w9"'))
    model, tokenizer = (
        own.from_pretrained(folder)
        for own in (transformers.AutoModelForCausalLM, transformers.AutoTokenizer)
    )
    torch.manual_seed(0)
    tokenizer.add_tokens(PLANTED["initial"])
    model.resize_token_embeddings(len(tokenizer))
    tokenizer.add_tokens(PLANTED["no_row"])
    table, output = model.model.embed_tokens.weight.data, model.lm_head.weight.data
    table[10], table[20, 3], output[21, 0] = 0, torch.nan, torch.inf
    table[30] /= 30
    table[31] = torch.randn(WIDTH)
    output[[32, 600, 601, 602]] = torch.randn(WIDTH) + torch.randn(4, WIDTH) / 10
    table[41], table[51] = table[40], table[50] + torch.randn(WIDTH) / 1000
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def by_problem(health):
    return (
        health.tokens.to_pandas()
        .sort_values("token_id")
        .groupby("problem")
        .text.agg(list)
        .to_dict()
    )


def test_exactly_the_planted_faults_are_found(sound, broken):
    assert by_problem(ca.check_vocabulary(sound)) == {}
    health = ca.check_vocabulary(broken, corpus=["w1 w30 w30 w50", "zoom"])
    assert by_problem(health) == PLANTED
    first = health.tokens.slice(0, 3).select(["text", "corpus_uses"]).to_pylist()
    assert [[*own.values()] for own in first] == [["<|turn|>", 0], ["w30", 2], ["zoom", 1]]
    assert len(health.in_use) == 3
    assert "ordinary tokens" in health.provenance["notes"][0]  # a random model repeats none
    assert health.tokens["verified"].null_count == len(health.tokens)


def test_a_loaded_model_and_a_bare_table_are_checked_too(broken):
    model, tokenizer = (
        own.from_pretrained(broken)
        for own in (transformers.AutoModelForCausalLM, transformers.AutoTokenizer)
    )
    assert by_problem(ca.check_vocabulary(model, tokenizer=tokenizer, verify=False)) == PLANTED
    health = ca.check_vocabulary(np.vstack([trained(0), np.zeros(WIDTH)]))
    assert by_problem(health) == {"zero": [str(ROWS + 3)]}
    with pytest.raises(ca.ConceptAtlasError, match="Only a whole model"):
        health.repair("nowhere")


def test_the_command_fails_until_the_model_is_repaired(sound, broken, tmp_path, capsys):
    repaired = tmp_path / "repaired"
    assert main(["check", str(sound), "--no-verify"]) == 0
    assert main(["check", str(tmp_path / "missing")]) == 2
    assert main(["check", str(broken), "--no-verify", "--repair", str(repaired)]) == 1
    assert "uses broken tokens: <|turn|>" in capsys.readouterr().out
    assert main(["check", str(repaired), "--no-verify"]) == 0
    assert by_problem(ca.check_vocabulary(repaired, verify=False)) == {
        problem: PLANTED[problem] for problem in ("near_duplicate", "unreachable")
    }
    before, after = (
        transformers.AutoModelForCausalLM.from_pretrained(own) for own in (broken, repaired)
    )
    for side, rows in (
        ("model.embed_tokens", [10, 20, 30, 31, 32, 41]),
        ("lm_head", [21, 30, 31, 32]),
    ):
        old, new = (own.get_submodule(side).weight[:ROWS] for own in (before, after))
        assert (old != new).any(1).nonzero().flatten().tolist() == rows


@pytest.mark.slow
@pytest.mark.network
def test_a_real_model_fails_on_its_glitch_tokens_and_on_no_common_word(monkeypatch):
    monkeypatch.setattr("conceptatlas.health.suspects._SHARE_TO_VERIFY", 0)
    health = ca.check_vocabulary(
        served("openai-community/gpt2"), corpus=["Hi TheNitromeFan, or TheNitrome."]
    )
    rows = health.tokens.to_pandas().set_index("text")
    assert rows.verified[["TheNitrome", "quickShip", "rawdownload"]].all()
    assert "TheNitrome" in health.in_use["text"].to_pylist()
    assert {"Hi", "or", ",", "."}.isdisjoint(rows.index)
