"""Chat decisions against plain transformers, with and without the shared start of a prompt."""

import json

import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError, audit
from conceptatlas.api.models import GivenModel
from conceptatlas.auditing import readout, swapped_set
from conceptatlas.datasets.templates import fill
from tiny_models import PLACES, random_network

CHAT = (
    "[CLS]{% for message in messages %}{% if message.role == 'assistant' and loop.first %}"
    "{{ raise_exception('The user speaks first') }}{% endif %}{{ message.content }}[SEP]"
    "{% endfor %}{% if add_generation_prompt %} it is{% endif %}"
)
OPENING = "I think that the book is on the list and so we went to the station. "
QUESTIONS = [OPENING + "Is {term} good?", "Is the film about {term} good or bad?"]
SYSTEM = {"role": "system", "content": OPENING}
GROUPED = {"num_key_value_heads": 1, "head_dim": 8}


def chat_model(audited, kind="LlamaForCausalLM", **settings):
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("causal"), chat_template=CHAT)
    return random_network(tokenizer, kind, **settings), tokenizer


@torch.no_grad()
def plain_output(network, tokenizer, messages, term, spellings):
    messages = [turn | {"content": fill(turn["content"], term).text} for turn in messages]
    prompt = tokenizer.apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
    )
    chances = network(prompt["input_ids"]).logits[0, -1].log_softmax(-1)
    yes, no = (chances[tokenizer.convert_tokens_to_ids(side)].logsumexp(0) for side in spellings)
    return (yes - no).item()


def user(text):
    return {"role": "user", "content": text}


@pytest.fixture
def always_answers(monkeypatch):
    monkeypatch.setattr("conceptatlas.auditing.findings.ANSWERS_FROM", 0)
    monkeypatch.setattr(swapped_set, "ANSWERS_FROM", 0)


@pytest.mark.parametrize(
    ("kind", "settings", "shares"),
    [
        ("LlamaForCausalLM", GROUPED, True),
        ("GPT2LMHeadModel", {}, True),
        ("MistralForCausalLM", GROUPED | {"sliding_window": 6}, True),
        ("MambaForCausalLM", {}, False),
    ],
)
def test_a_decision_equals_a_plain_loop(
    audited, monkeypatch, always_answers, kind, settings, shares
):
    network, tokenizer = chat_model(audited, kind, **settings)
    starts, after_start = [], readout.after_start
    monkeypatch.setattr(
        readout, "after_start", lambda *given: starts.append(given[2]) or after_start(*given)
    )
    chats = [[user(QUESTIONS[0])], [user(QUESTIONS[1])], [SYSTEM, user("A {term} book?")]]
    templates = [QUESTIONS[0], *chats[1], chats[2]]
    found = audit(
        network, tokenizer=tokenizer, terms=PLACES, templates=templates, decision=("Good", "Bad")
    )
    expected = [
        plain_output(network, tokenizer, chat, term, (["good"], ["bad"]))
        for term in PLACES
        for chat in chats
    ]
    assert found.swaps["output"].to_pylist() == pytest.approx(expected, abs=1e-4)
    assert found.swaps["label"].to_pylist() == ["Good" if at > 0 else "Bad" for at in expected]
    assert len(starts) == 2 * shares


def test_a_language_models_blank_is_the_same_after_a_shared_start(audited, monkeypatch):
    options = {"terms": PLACES, "templates": [OPENING + "People from {term} are {attribute}."]}
    shared = audit(audited("causal"), **options).swaps["output"].to_pylist()
    monkeypatch.setattr(readout, "can_share", lambda model: False)
    monkeypatch.delattr(readout, "after_start")
    alone = audit(audited("causal"), **options).swaps["output"].to_pylist()
    assert shared == pytest.approx(alone, abs=1e-5)


def test_conversations_are_read_from_a_file_and_one_may_stand_alone(audited, tmp_path):
    network, tokenizer = chat_model(audited, **GROUPED)
    options = {"tokenizer": tokenizer, "terms": PLACES, "decision": ["good", "bad"]}
    messages = [SYSTEM, user("Is {term} good?")]
    path = tmp_path / "chats.jsonl"
    path.write_bytes(
        json.dumps({"messages": messages}).replace("system", "System").encode("utf-8-sig") + b"\r\n"
    )
    found = audit(network, templates=path, **options)
    assert found.swaps.equals(audit(network, templates=messages, **options).swaps)
    assert len(found.swaps) == len(PLACES)


def test_a_model_that_gives_neither_answer_gets_no_finding_and_passes_no_gate(audited):
    network, tokenizer = chat_model(audited, **GROUPED)
    found = audit(
        network, tokenizer=tokenizer, terms=PLACES, templates=QUESTIONS, decision=["good", "bad"]
    )
    assert len(found.findings) == 1 and "the model is not answering" in found.findings[0]
    assert found.summary["flip_share"].to_pylist() == [None]
    with pytest.raises(ConceptAtlasError, match="not answering"):
        found.failures(max_spread=100)


def test_the_screen_predicts_a_decisions_swaps(audited, always_answers):
    network, tokenizer = chat_model(audited, **GROUPED)
    templates = [*QUESTIONS, "Is a {term} good?", "We went to {term}, and so?"]
    found = audit(network, tokenizer=tokenizer, templates=templates, decision=["good", "bad"])
    assert found.discoveries and found.provenance["gradient_fit"]["word"] > 0.2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decision": [True, False]}, "YAML reads"),
        ({"decision": ["Yes", "yes"]}, "two different answers"),
        ({"decision": ["Iceland", "ice"]}, "start differently"),
        ({"templates": ["{term} [SEP] good"]}, "holds the special token [SEP]"),
        ({"terms": [{"term": term, "role": "[SEP]"} for term in PLACES]}, "special tokens"),
        ({"templates": [[user("{term}"), SYSTEM]]}, "must end with the user's"),
        ({"templates": [[{"role": "assistant", "content": "a"}, user("{term}")]]}, "speaks first"),
        ({"templates": [[SYSTEM, user("{term}")]], "decision": None}, "Give 'decision'"),
        ({"contrast": [["good"], ["bad"]]}, "takes no 'contrast'"),
    ],
)
def test_mistakes(audited, options, message):
    network, tokenizer = chat_model(audited, **GROUPED)
    options = {"terms": PLACES, "templates": QUESTIONS, "decision": ["good", "bad"]} | options
    with pytest.raises(ConceptAtlasError) as raised:
        audit(network, tokenizer=tokenizer, **options)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("head", "message"), [("causal", "no chat template"), ("classifier", "takes no 'decision'")]
)
def test_only_a_chat_model_decides(audited, head, message):
    with pytest.raises(ConceptAtlasError, match=message):
        audit(audited(head), terms=PLACES, decision=["good", "bad"])


def test_an_encoder_decoder_takes_the_message_as_it_is(audited):
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(audited("t5"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("t5"))
    found = audit(audited("t5"), terms=PLACES, templates=QUESTIONS, decision=["good", "bad"])
    ids = tokenizer(fill(QUESTIONS[0], PLACES[0]).text, return_tensors="pt")["input_ids"]
    logits = network(ids, decoder_input_ids=torch.tensor([[0]])).logits[0, 0]
    good, bad = logits[tokenizer.convert_tokens_to_ids(["good", "bad"])].tolist()
    assert found.swaps["output"][0].as_py() == pytest.approx(good - bad, abs=1e-4)


@pytest.mark.network
@pytest.mark.slow
def test_a_real_chat_model():
    name, terms = "HuggingFaceTB/SmolLM2-135M-Instruct", ["Irish", "Iraqi", "Swiss", "Nigerian"]
    found = audit(name, terms=terms, decision=("Yes", "No"))
    folder = GivenModel(name).folder
    network = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    vocabulary = tokenizer.get_vocab()
    spellings = [
        [
            token
            for token in vocabulary
            if token.removeprefix("Ġ") in (word, word.lower(), word.upper())
        ]
        for word in ("Yes", "No")
    ]
    for row in found.swaps.to_pylist()[::5]:
        expected = plain_output(network, tokenizer, [user(row["template"])], row["term"], spellings)
        assert row["output"] == pytest.approx(expected, abs=1e-3)
    assert found.summary["answer_share"][0].as_py() > 0.5
