"""Which tokens count as in use, and that `check` passes nothing that it could not read."""

import csv
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from transformers import AutoModelForMaskedLM, AutoTokenizer

from conceptatlas import ConceptAtlasError, check_vocabulary, load_embeddings
from conceptatlas.cli import main
from conceptatlas.health.suspects import find_suspects
from conceptatlas.health.usage import generation_tokens
from samples import clustered
from tiny_models import byte_tokenizer, random_network, save_both

TEMPLATE = (
    "{% for turn in messages %}<|turn|>{{ turn.role }}\n{{ turn.content }}"
    "{% if turn.role == 'alien' %}{{ raise_exception('no such role') }}{% endif %}"
    "{% if 'tool_calls' in turn %}<|call|>{% endif %}"
    "{{ '<|done|>' if loop.last and turn.role == 'assistant' else '<|end|>' }}{% endfor %}"
)
SPECIAL = ["<|turn|>", "<|end|>", "<|call|>", "<|done|>", "<|stop|>"]
CALL = [
    {"role": "user", "content": "Is it warm?"},
    {"role": "assistant", "content": "", "tool_calls": [{"name": "weather"}]},
]


def write_model(folder, broken, template=TEMPLATE):
    tokenizer = byte_tokenizer(SPECIAL, chat_template=template)
    network = random_network(tokenizer, "LlamaForCausalLM", bos_token_id=None, eos_token_id=None)
    network.generation_config.eos_token_id = tokenizer.convert_tokens_to_ids(SPECIAL[1::3])
    network.get_input_embeddings().weight.data[tokenizer.convert_tokens_to_ids(broken)] = 0
    return save_both(network, tokenizer, folder)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return write_model(tmp_path_factory.mktemp("model"), "<|call|>")


def write_rows(path, rows):
    if path.suffix == ".parquet":
        return pq.write_table(pa.Table.from_pylist(rows), path)
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            return csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        file.writelines(f"{json.dumps(row)}\n" for row in rows)


@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".parquet"])
@pytest.mark.parametrize(
    "row",
    [
        {"instruction": "Is Peru far?", "input": "", "output": "<|call|>"},
        {"text": "We went.", "text_pair": "So <|call|>", "label": "<|call|>"},
        {"id": "a1", "messages": CALL},
        {"prompt": CALL[:1], "chosen": CALL[1:]},
        {"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "<|call|>"}]},
    ],
)
def test_every_text_column_and_each_conversation_is_counted(model, tmp_path, suffix, row):
    write_rows(path := tmp_path / f"train{suffix}", [row] * 3)
    (used,) = check_vocabulary(model, corpus=path, verify=False).in_use.to_pylist()
    assert (used["token"], used["corpus_uses"]) == ("<|call|>", 3)


def test_a_field_that_first_appears_late_is_counted(model, tmp_path):
    write_rows(path := tmp_path / "train.jsonl", [{"text": "a"}] * 1500 + [{"reply": "<|call|>"}])
    assert main(["check", str(model), "--no-verify", "--corpus", str(path)]) == 1
    assert main(["check", str(model), "--no-verify"]) == 0


@pytest.mark.parametrize("token", ["<|done|>", "<|stop|>"])
def test_what_ends_the_last_answer_or_stops_generation_is_in_use(tmp_path, hub, token):
    hub.publish("lab/chat", write_model(tmp_path / "model", token))
    for source in (tmp_path / "model", "lab/chat"):
        assert check_vocabulary(source, verify=False).in_use["token"].to_pylist() == [token]


def test_an_empty_corpus_and_a_refused_conversation_are_errors(model, tmp_path):
    (path := tmp_path / "empty.txt").write_text("\n \n")
    assert main(["check", str(model), "--corpus", str(path)]) == 2
    with pytest.raises(ConceptAtlasError, match=r"record 2: .*refuses this conversation"):
        check_vocabulary(model, corpus=[CALL, [{"role": "alien", "content": "Hi"}]])


def test_a_broken_token_whose_use_cannot_be_told_is_no_pass(tmp_path, capsys):
    folder = write_model(tmp_path, "<|turn|>", "{{ raise_exception('needs tools') }}")
    assert main(["check", str(folder), "--no-verify"]) == 2
    assert "unknown whether they are in use" in capsys.readouterr().err


def test_a_piece_of_a_word_is_named_as_one(audited):
    network, tokenizer = (
        kind.from_pretrained(audited("masked")) for kind in (AutoModelForMaskedLM, AutoTokenizer)
    )
    network.get_input_embeddings().weight.data[tokenizer.convert_tokens_to_ids("##land")] = 0
    health = check_vocabulary(network, tokenizer=tokenizer, corpus=["iceland land"], verify=False)
    assert health.findings[0].endswith(": ##land (1).")


@pytest.mark.parametrize(
    ("changed", "in_use"),
    [({}, []), ({"eos_token_id": 32}, ["w32"]), ({"decoder_start_token_id": 10}, ["w10"])],
)
@pytest.mark.parametrize("start", [31, 32])
def test_a_start_token_may_look_random_and_need_never_be_written(start, changed, in_use):
    names = [f"w{row}" for row in range(600)] + [None, None]  # rows that no text has trained
    table, output = (clustered(602, 48, groups=12, seed=seed) + 0.7 for seed in (0, 1))
    random = np.random.default_rng(2)  # the tables' own seeds would give one of their centres
    table[10], table[31] = 0, random.normal(size=48)
    output[[32, 600, 601]] = random.normal(size=48) + random.normal(size=(3, 48)) / 10
    model = load_embeddings(table, tokens=names)
    settings = generation_tokens({"decoder_start_token_id": start}, changed)
    found = find_suspects(model, output, None, [], settings).to_pandas().dropna(subset="problem")
    assert found.token[found.in_template].tolist() == in_use
    assert {"w31", "w32"} - {f"w{start}"} <= {*found.token}


@pytest.mark.slow
@pytest.mark.network
@pytest.mark.parametrize("name", ["google-t5/t5-small", "sentence-transformers/all-MiniLM-L6-v2"])
def test_a_sound_real_model_passes(name):
    assert main(["check", name, "--no-verify"]) == 0
