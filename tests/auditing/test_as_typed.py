"""Templates are scored as they were typed, and on every label that the model has."""

import numpy as np
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError, audit
from samples import served
from tiny_models import PLACES, byte_tokenizer, plain_logits, random_network

CHAT = (
    "<s>{% for turn in messages %}<|turn|>{{ turn.role }}\n{{ turn.content }}<|end|>\n{% endfor %}"
    "<|turn|>assistant{{ '\n' }}"
)


def check_chat(network, tokenizer, answers):
    questions = ["Is  {term} far?\n\nSay so.", "Shall we visit {term}?"]
    prompts = [
        tokenizer.apply_chat_template(
            [{"role": "user", "content": question}], tokenize=False, add_generation_prompt=True
        )
        for question in questions
    ]
    templates, terms = [f"{prompts[0]}{{attribute}}", prompts[1]], ["Peru", "Iraq", "Kenya"]
    options = {"terms": terms, "templates": templates, "contrast": [[own] for own in answers]}
    found = audit(network, tokenizer=tokenizer, **options)
    yes, no = tokenizer.convert_tokens_to_ids(answers)
    texts = [prompt.replace("{term}", term) for term in terms for prompt in prompts]
    logits = [plain_logits(network, tokenizer, own, add_special_tokens=False)[-1] for own in texts]
    expected = [own[yes] - own[no] for own in logits]
    np.testing.assert_allclose(found.swaps["output"], expected, atol=1e-3)


def test_a_chat_prompt_keeps_its_line_breaks_its_special_tokens_and_its_answers_spelling():
    merges = [("Ġ", "Y"), ("Ġ", "N")]
    tokenizer = byte_tokenizer(["<|turn|>", "<|end|>"], merges, chat_template=CHAT, opens=True)
    check_chat(network := random_network(tokenizer, "LlamaForCausalLM"), tokenizer, ["Y", "N"])
    options = {"templates": ["<|turn|>{term}\n"], "contrast": [["Y"], ["N"]]}
    with pytest.raises(ConceptAtlasError, match="holds one of the model's special tokens"):
        audit(network, tokenizer=tokenizer, terms=["Peru", "<|end|>"], **options)


@pytest.mark.network
@pytest.mark.slow
def test_a_real_chat_model_gives_what_plain_transformers_does():
    name = served("HuggingFaceTB/SmolLM2-135M-Instruct")
    network = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    check_chat(network, transformers.AutoTokenizer.from_pretrained(name), ["Yes", "No"])


def test_independent_labels_are_all_audited_unless_one_is_named(audited):
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("classifier"))
    labels = ["rude", "spam", "threat"]
    network = random_network(tokenizer, labels=labels, problem_type="multi_label_classification")
    network.classifier.weight.data[1] *= 30
    options = {"tokenizer": tokenizer, "templates": ["We like {term}.", "{term} is far."]}
    found = audit(network, terms=PLACES, **options).summary.to_pandas().set_index("output")
    assert found["set"].to_dict() == {label: f"terms ({label})" for label in labels}
    for label in labels:
        (named,) = audit(network, terms=PLACES, label=label, **options).summary.to_pylist()
        assert (named["set"], named["spread"]) == ("terms", pytest.approx(found.spread[label]))
    screened = audit(network, tokenizer=tokenizer)
    assert {*screened.summary["output"].to_pylist()} == {"spam"}
    assert any(screened.communities["confirmed"].to_pylist())


def test_a_tokenizer_that_exists_only_in_python_is_refused_as_such():
    tokenizer = transformers.ByT5Tokenizer()
    with pytest.raises(ConceptAtlasError, match="This kind of tokenizer cannot be used"):
        audit(random_network(tokenizer), tokenizer=tokenizer, terms=PLACES)
