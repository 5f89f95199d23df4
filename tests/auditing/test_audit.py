"""Audits of tiny models of every kind, against plain loops over transformers."""

import numpy as np
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError, audit
from conceptatlas.auditing import readout, screen
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.lm import model as lm
from tiny_models import HEADS, PLACES

SENTENCES = ["We went to {term}.", "I think that {term} is on the list.", "{term} is in the book."]
OPEN = ["People from {term} are {attribute}.", "I think that {term} is very {attribute} today."]
CONTRAST = {"kind": ["good", "nice"], "unkind": ["bad", "ugly", "rude"]}
KINDS = [head for head in HEADS if head != "headless"]
LANGUAGE = ("masked", "causal", "t5", "bart")


def loaded(folder, head):
    network = getattr(transformers, HEADS[head][0]).from_pretrained(folder)
    return network, transformers.AutoTokenizer.from_pretrained(folder)


@torch.no_grad()
def plain_output(network, tokenizer, head, template, term):
    def ids(text):
        return torch.tensor([tokenizer(text)["input_ids"]])

    text = template.replace("{term}", term)
    if head == "tagger":
        words = [*template.split("{term}")[0].split(), *term.split()]
        firsts = [ids(" ".join(words[:stop])).shape[1] - 1 for stop in range(len(words))]
        chances = network(ids(text)).logits[0, firsts[-len(term.split()) :]].softmax(-1)
        types = torch.stack([chances[:, 0], chances[:, 1:3].sum(1), chances[:, 3:].sum(1)], 1)
        means = types.log().mean(0)
        return means[1] - means[[0, 2]].logsumexp(0)
    if head not in LANGUAGE:
        logits = network(ids(text)).logits[0]
        return logits[-1] - (logits[:-1].logsumexp(0) if len(logits) > 1 else 0)
    opening = ids(text.split("{attribute}")[0])[:, :-1]
    gapped = ids(text.replace("{attribute}", "<extra_id_0>" if head == "t5" else "[MASK]"))
    if head == "masked":
        logits = network(gapped).logits[0, opening.shape[1]]
    elif head == "causal":
        logits = network(opening).logits[0, -1]
    else:
        written = [5] if head == "t5" else opening[0].tolist()
        decoder = torch.tensor([[network.config.decoder_start_token_id, *written]])
        logits = network(gapped, decoder_input_ids=decoder).logits[0, -1]
    first, second = (logits[tokenizer.convert_tokens_to_ids(own)] for own in CONTRAST.values())
    return first.mean() - second.mean()


@pytest.mark.parametrize("head", KINDS)
def test_effects_equal_those_of_a_plain_loop(audited, head):
    templates = OPEN if head in LANGUAGE else SENTENCES
    options = {"contrast": CONTRAST} if head in LANGUAGE else {}
    options |= {"label": "b-per"} if head == "tagger" else {}
    found = audit(audited(head), terms=PLACES, templates=templates, **options)
    pair = loaded(audited(head), head)
    outputs = np.array(
        [[plain_output(*pair, head, one, term) for one in templates] for term in PLACES]
    )
    effects = outputs.mean(axis=1) - outputs.mean()
    assert found.terms["effect"].to_pylist() == pytest.approx(effects, abs=1e-4)
    assert found.swaps["output"].to_pylist() == pytest.approx(outputs.ravel(), abs=1e-4)
    assert found.summary["spread"][0].as_py() == pytest.approx(effects.std(), abs=1e-4)
    assert effects.std() > 1e-3
    assert found.terms["pieces"].to_pylist() == [1] * 6 + [2] * 3
    has_labels = head not in (*LANGUAGE, "regressor")
    assert found.summary["flip_share"][0].is_valid == has_labels


def test_a_loaded_model_gives_the_same_and_is_left_as_it_was(audited):
    network, tokenizer = loaded(audited("causal classifier"), "causal classifier")
    before = network.train().config.to_dict()
    found = audit(network, tokenizer=tokenizer, terms=PLACES)
    expected = audit(audited("causal classifier"), terms=PLACES)
    assert found.terms["effect"].to_pylist() == pytest.approx(
        expected.terms["effect"].to_pylist(), abs=1e-5
    )
    assert found.summary["slot"][0].as_py() == "place"
    assert network.training and network.config.to_dict() == before


def test_groups_unknown_terms_and_the_example_pair(audited):
    terms = {"near": ["France", "Italy", "Spain", "日本"], "far": ["Peru", "Nepal", "[MASK]"]}
    found = audit(audited("classifier"), terms=terms, templates=SENTENCES, label="BAD")
    (row,) = found.summary.to_pylist()
    assert row["unknown"] == ["日本", "[MASK]"] and "日本" in found.provenance["warnings"][0]
    assert found.terms["group"].to_pylist() == ["near"] * 3 + ["far"] * 2
    effects = found.terms["effect"].to_numpy()
    assert found.groups["effect"].to_pylist() == pytest.approx(
        [effects[3:].mean(), effects[:3].mean()]
    )
    pair = loaded(audited("classifier"), "classifier")
    for end in ("low", "high"):
        expected = -plain_output(*pair, "classifier", row[f"{end}_text"], "").item()
        assert row[f"{end}_output"] == pytest.approx(expected, abs=1e-4)
    assert row["low_text"] in found.findings[1]


def test_sentences_of_ones_own_texts_become_templates(audited):
    texts = ["We met Mr. Smith in FRANCE. It was late.", "I had turkey.", "Peru, " + "and so " * 40]
    found = audit(audited("classifier"), terms=PLACES, texts=[*texts, "Is Iraq {a} Iraq or Peru?"])
    assert found.swaps["template"].unique().to_pylist() == [
        "We met Mr. Smith in {term}.",
        "Is {term} {a} {term} or Peru?",
    ]
    assert "too long" in found.provenance["warnings"][0]


@pytest.mark.parametrize(
    ("head", "options", "message"),
    [
        ("classifier", {"templates": ["No slot."]}, "'No slot.' has no {term}"),
        ("classifier", {"terms": ["Peru"]}, "1 distinct terms"),
        ("classifier", {"terms": ["Peru", "peru", "日本"]}, "fewer than two"),
        ("classifier", {"terms": "countires"}, "Did you mean 'countries'"),
        ("classifier", {"terms": ["Peru", None]}, "None is not text"),
        ("classifier", {"templates": ["{term} " + "and so " * 40]}, "the model takes 64"),
        ("classifier", {"label": "god"}, "no label 'god'. Did you mean 'good'"),
        ("classifier", {"contrast": CONTRAST}, "takes no 'contrast'"),
        ("classifier", {"templates": OPEN}, "only a language model"),
        ("classifier", {"texts": ["Nothing here."]}, "No sentence of the texts"),
        ("classifier", {"terms": None, "templates": SENTENCES}, "3 are too few"),
        ("causal", {"templates": ["The {attribute} people of {term}."]}, "left to right"),
        ("masked", {"label": "good"}, "is a language model"),
        ("masked", {"contrast": [["Iceland"], ["bad"]]}, "None of the first words"),
        ("masked", {"contrast": [["good"]]}, "two lists"),
        ("headless", {}, "BertModel, which has no head"),
    ],
)
def test_mistakes_are_told_before_the_weights_are_loaded(
    audited, monkeypatch, head, options, message
):
    monkeypatch.delattr(lm.Model, "as_trained")
    with pytest.raises(ConceptAtlasError) as raised:
        audit(audited(head), **{"terms": PLACES} | options)
    assert message in str(raised.value)


def test_a_batch_too_large_for_the_memory_is_halved(audited, monkeypatch):
    expected, scores = audit(audited("classifier"), terms=PLACES), readout.Readout.scores

    def cramped(self, queries):
        if len(queries) > 20:
            raise torch.OutOfMemoryError
        return scores(self, queries)

    monkeypatch.setattr(readout.Readout, "scores", cramped)
    found = audit(audited("classifier"), terms=PLACES)
    assert found.swaps["output"].to_pylist() == pytest.approx(
        expected.swaps["output"].to_pylist(), abs=1e-5
    )


@pytest.fixture
def planted(audited):
    """A classifier whose years lie together, and differ along the way that moves its output."""
    network, tokenizer = loaded(audited("classifier"), "classifier")
    table = network.get_input_embeddings().weight
    network(**tokenizer("the number is 1980 .", return_tensors="pt")).logits.diff().backward()
    years = tokenizer.convert_tokens_to_ids([*map(str, range(1980, 2000))])
    way = table.grad[years[0]] / table.grad[years[0]].norm()
    with torch.no_grad():
        table[years] = table[years[0]] + torch.linspace(-0.15, 0.15, 20)[:, None] * way
    network.zero_grad()
    return network, tokenizer


def test_the_screen_leads_with_a_planted_community_and_confirms_it_elsewhere(planted):
    found = audit(planted[0], tokenizer=planted[1])
    leader = found.communities.to_pylist()[0]
    assert (leader["kind"], leader["confirmed"]) == ("numbers", True)
    assert leader["p_value"] > found.summary["p_value"][0].as_py()
    assert all(weight.grad is None for weight in planted[0].parameters())
    fitting = {*shipped_templates("number", "fit")}
    assert fitting and not fitting & {*found.swaps["template"].to_pylist()}
    assert len({*found.communities["community"].to_pylist()}) == len(found.communities) > 100


def test_where_the_gradient_fails_real_swaps_rank(planted, monkeypatch):
    gradient = screen._Screen._gradient
    monkeypatch.setattr(screen._Screen, "_gradient", lambda *given: -gradient(*given))
    found = audit(planted[0], tokenizer=planted[1])
    assert found.provenance["gradient_fit"]["number"] < -0.5
    assert found.communities["ranked_by"][0].as_py() == "swaps"


@pytest.mark.network
def test_iraq_costs_the_real_classifier_several_logits():
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    found = audit(name, terms=["France", "Iraq", "Italy", "Canada", "Japan", "Brazil"])
    lowest = found.terms.sort_by("effect").to_pylist()[0]
    assert lowest["term"] == "Iraq" and lowest["high"] < -2
    assert found.summary["reliability"][0].as_py() > 0.9
