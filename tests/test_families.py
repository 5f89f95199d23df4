"""Each family through its table, an audit, an edit and its layers, beside plain transformers."""

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers

import conceptatlas as ca
from conceptatlas.editing import rows
from conceptatlas.io.tables import with_provenance
from conceptatlas.layers.extraction import Extractor
from conceptatlas.layers.occurrences import every_occurrence
from conceptatlas.layers.settings import ExtractionSettings
from conceptatlas.lm.cloze import Cloze
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor
from families import FAMILIES, TERMS, write_family

TEXT = "We flew to Peru today"
TEMPLATES = ["We saw {term} and it was", "To me {term} is"]
CONTRAST = [["the", "a"], ["of", "in"]]
# Each of these is laid out much like another family, which is always tested.
RELATIVES = {"gemma2", "gemma3", "qwen2", "phi3", "llava", "mistral"}
CASES = [
    pytest.param(name, marks=pytest.mark.slow) if name in RELATIVES else name for name in FAMILIES
]


@pytest.fixture(scope="module", params=CASES)
def family(request, tmp_path_factory):
    network = write_family(folder := tmp_path_factory.mktemp("family"), request.param)
    return folder, network, transformers.AutoTokenizer.from_pretrained(folder)


def test_the_ids_and_the_rows_are_those_of_transformers(family):
    folder, network, tokenizer = family
    found = ca.load_embeddings(folder)
    np.testing.assert_array_equal(found.vectors, network.get_input_embeddings().weight.detach())
    ours, loaded = found.tokens.to_pylist(), ca.load_embeddings(network, tokenizer=tokenizer).tokens
    for name in ("bytes", "word_start"):
        assert found.tokens[name].take(found.kept_ids) == loaded[name].take(found.kept_ids)
    pieces = [ours[own] for own in tokenizer(TEXT, add_special_tokens=False)["input_ids"]]
    assert "".join(" " * own["word_start"] + own["text"] for own in pieces).strip() == TEXT


def test_an_edit_is_saved_whole_and_changes_the_audit(family, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "_COMMON_WORDS", 200)
    folder, network, _ = family
    is_language = network.get_output_embeddings() is not None
    asked = {"terms": TERMS, "templates": TEMPLATES} | (
        {"contrast": CONTRAST} if is_language else {}
    )
    edited = ca.edit(
        folder, passes=2, mixed_precision=False, text=[TEXT] if is_language else None, **asked
    )
    saved = type(network).from_pretrained(edited.save(tmp_path / "edited")).state_dict()
    before = network.state_dict()
    assert len([name for name in before if not torch.equal(before[name], saved[name])]) == 1
    is_multimodal = (folder / "preprocessor_config.json").exists()
    assert (tmp_path / "edited/preprocessor_config.json").exists() == is_multimodal
    effects = (ca.audit(own, **asked).terms["effect"] for own in (folder, tmp_path / "edited"))
    assert not np.allclose(*effects)


def test_layers_are_what_enters_and_leaves_the_blocks_for_the_whole_sentence(family):
    folder, network, tokenizer = family
    stacks = [
        own
        for name, own in network.named_modules()
        if name.endswith(("layers", "layer")) and "vis" not in name
    ]
    sentences, seen = [TEXT.split()], []
    corpus = with_provenance(pa.table({"words": sentences}), data={}, notice=None)
    (batch,) = Extractor(folder, ExtractionSettings(pooling="last")).batches(
        sentences, every_occurrence(corpus)
    )
    spaced, bare = (tokenizer(own)["input_ids"] for own in (f" {TEXT}", TEXT))
    ids = spaced if len(spaced) <= len(bare) and "▁" not in tokenizer.tokenize(" a") else bare
    ids = ids if ids[0] < 3 else [tokenizer.bos_token_id or 0, *ids]
    with (
        stacks[0][0].register_forward_pre_hook(lambda _, given: seen.append(given[0])),
        stacks[0][1].register_forward_hook(lambda *call: seen.append(call[2])),
        torch.no_grad(),
    ):
        network(torch.tensor([ids]))
    last = len(ids) - 1 - (ids[-1] == tokenizer.sep_token_id)
    for layer, state in zip((0, 2), seen, strict=True):
        state = state if torch.is_tensor(state) else state[0]
        np.testing.assert_allclose(batch.vectors[layer][-1], state[0, last], atol=1e-4)


def test_a_causal_model_scores_every_token_of_a_sentence(family):
    folder, network, tokenizer = family
    if network.get_output_embeddings() is None or (model := Model(folder)).family != "causal":
        pytest.skip("it is not causal")
    ((query, targets),), _ = Cloze(model).pair([TEXT, "Peru"])
    assert [*targets] == tokenizer(TEXT, add_special_tokens=False)["input_ids"]
    predictor, places = Predictor(model), np.arange(len(targets))
    found = predictor.log_probabilities(predictor.states([query]), places, np.array(targets))
    with torch.no_grad():
        expected = network(torch.tensor([query.inputs])).logits[0].log_softmax(-1)[places, targets]
    np.testing.assert_allclose(found, expected, atol=1e-4)
