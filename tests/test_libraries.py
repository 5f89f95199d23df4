"""Models that transformers treats in a way of their own give its results, or a clear refusal."""

import copy
import json

import numpy as np
import pytest
import torch
import transformers
from accelerate import dispatch_model

from conceptatlas import ConceptAtlasError, audit, check_vocabulary, edit
from conceptatlas.lm import model as lm
from conceptatlas.lm.abilities import check_uses
from conceptatlas.lm.device import DEVICE
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.scoring.tasks import TASKS
from conceptatlas.tasks.task_model import TaskModel
from tiny_models import PLACES, QUICK, plain_logits, random_network, score, write_audited_model

pytestmark = pytest.mark.usefixtures("few_other_words")

TEMPLATES = ["We like {term}.", "{term} is far from the land.", "It is {term}.", "So is {term}."]


@pytest.fixture(scope="module")
def tokenizer(audited):
    return transformers.AutoTokenizer.from_pretrained(audited("classifier"))


def plain_margins(network, tokenizer):
    texts = [template.format(term=term) for term in PLACES for template in TEMPLATES]
    return [plain_logits(network, tokenizer, text).diff().item() for text in texts]


class OnCuda(str):
    """It passes for "cuda" in a comparison, and is the CPU to torch."""

    __hash__ = str.__hash__

    def __eq__(self, other):
        return other == "cuda"


@pytest.mark.parametrize("device", ["the CUDA branch", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_16_bit_model_is_checked_audited_and_proved_in_float32(tmp_path, monkeypatch, device):
    if device != "cuda":
        monkeypatch.setattr(lm, "DEVICE", OnCuda("cpu"))
    elif DEVICE != "cuda":
        pytest.skip("there is no CUDA device")
    folder = write_audited_model(tmp_path / "classifier", "classifier", torch.bfloat16)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    narrow = transformers.BertForSequenceClassification.from_pretrained(folder)
    expected = plain_margins(copy.deepcopy(narrow).float(), tokenizer)
    for model in (folder, narrow.to(DEVICE)):
        found = audit(model, tokenizer=tokenizer, terms=PLACES, templates=TEMPLATES)
        np.testing.assert_allclose(found.swaps["output"], expected, atol=1e-4)
    assert narrow.dtype == torch.bfloat16
    language = write_audited_model(tmp_path / "causal", "causal", torch.bfloat16)
    assert "repeats only" in check_vocabulary(language, verify=True).provenance["notes"][0]
    edited = edit(language, terms=PLACES, templates=TEMPLATES, passes=1)
    assert score(edited, "loss on text with the terms")["before"] > 0


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("FNet", {}), ("ConvBert", {"embedding_size": 16}), ("XLNet", {"d_head": 8, "d_inner": 32})],
)
def test_padding_changes_no_output(tokenizer, kind, settings):
    network = random_network(tokenizer, f"{kind}ForSequenceClassification", **settings)
    options = {"tokenizer": tokenizer, "terms": PLACES, "templates": TEMPLATES}
    found = audit(network, **options).swaps["output"]
    np.testing.assert_allclose(found, plain_margins(network, tokenizer), atol=1e-4)
    assert score(edit(network, passes=2, **options), "spread")["n"] == 2
    assert lm.Model.of(random_network(tokenizer), tokenizer).ignores_padding


@pytest.mark.parametrize("on_disk", ["bert.embeddings", "bert.encoder"])
def test_a_model_that_is_partly_on_disk_is_refused_by_its_device_map(tokenizer, tmp_path, on_disk):
    places = dict.fromkeys(["bert.embeddings", "bert.encoder", "bert.pooler", "classifier"], "cpu")
    network = dispatch_model(
        random_network(tokenizer), places | {on_disk: "disk"}, offload_dir=tmp_path
    )
    for call in (audit, edit):
        with pytest.raises(ConceptAtlasError, match="device_map"):
            call(network, tokenizer=tokenizer, terms=PLACES)
    with pytest.raises(ConceptAtlasError, match="device_map"):
        check_vocabulary(network, tokenizer=tokenizer, verify=True)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("MobileBert", {"embedding_size": 8, "intra_bottleneck_size": 8, "true_hidden_size": 8}),
        ("DebertaV2", {"legacy": False}),
    ],
)
def test_an_odd_output_layer_is_audited_and_not_edited(tokenizer, kind, settings):
    network = random_network(tokenizer, f"{kind}ForMaskedLM", **settings)
    options = {"tokenizer": tokenizer, "contrast": [["good"], ["bad"]]}
    found = audit(network, terms=PLACES, templates=["{term} is {attribute}."], **options)
    good, bad = tokenizer.convert_tokens_to_ids(["good", "bad"])
    logits = plain_logits(network, tokenizer, "France is [MASK].")[3].tolist()
    assert found.swaps["output"][0].as_py() == pytest.approx(logits[good] - logits[bad], rel=1e-3)
    assert "Not verified" in check_vocabulary(network, tokenizer=tokenizer).provenance["notes"][0]
    with pytest.raises(ConceptAtlasError, match="output layer"):
        edit(network, **QUICK, **options)


@pytest.mark.parametrize("task", ["sst2", "mnli"])
def test_a_task_gets_a_new_head_for_each_seed_on_a_tuned_checkpoint(audited, task):
    tuned = lm.Model.as_trained(folder := audited("classifier")).network.cpu()
    first, second = (
        TaskModel(folder, TASKS[task], TrainingSettings(), seed).model.network for seed in (0, 1)
    )
    heads = [network.classifier.weight[0].tolist() for network in (tuned, first, second)]
    assert len({*map(tuple, heads)}) == 3 and first.num_labels == TASKS[task].outputs
    assert torch.equal(first.bert.pooler.dense.weight, tuned.bert.pooler.dense.weight)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"bits": 4, "group_size": 64}, "for MLX"),
        ({"quant_method": "quanto"}, "optimum-quanto"),
        ({"load_in_4bit": True}, "bitsandbytes"),
        ({"quant_method": "bitnet"}, None),
        ({"quant_method": "fp8"}, None),
    ],
)
def test_a_quantised_model_is_refused_only_for_what_transformers_lacks(
    audited, tmp_path, settings, message
):
    config = json.loads((audited("causal") / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"quantization_config": settings}))
    if message:
        with pytest.raises(ConceptAtlasError, match=message):
            check_uses(tmp_path, ["audit"])
    else:
        check_uses(tmp_path, ["audit"])
