"""GGUF files, adapters and the other forms that a model's table comes in."""

import json

import gguf
import numpy as np
import peft
import pytest
import torch
import transformers
from safetensors.numpy import save_file

from conceptatlas import ConceptAtlasError, audit, load_embeddings
from conceptatlas.cli import main
from conceptatlas.lm.model import Model
from samples import TABLE, clustered, column, words, write_model, write_tokenizer
from tiny_models import PLACES

VECTORS, KINDS = clustered(4000, 64), gguf.GGMLQuantizationType


def write_gguf(path, kind="Q8_0", **split):
    path.parent.mkdir(exist_ok=True)
    writer = gguf.GGUFWriter(path, "llama", **split)
    tokens = ["<s>", "▁the", "s", "<0xE6>", "covid", *words(3994, "▁" * 30), "[PAD3999]"]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types([3, 1, 1, 6, 4, *[1] * 3994, 5])
    packed = gguf.quantize(VECTORS, KINDS[kind])
    writer.add_tensor("blk.0.ffn_up.weight", np.ones((1000, 1000), np.float32))
    writer.add_tensor("token_embd.weight", packed, raw_dtype=KINDS[kind])
    writer.add_tensor("output.weight", -VECTORS)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@pytest.mark.parametrize(
    ("kind", "error"), [("F32", 0), ("F16", 0.002), ("BF16", 0.02), ("Q8_0", 0.03), ("Q4_0", 0.6)]
)
def test_a_gguf_file_gives_its_table_and_tokens(tmp_path, kind, error):
    found = load_embeddings(write_gguf(tmp_path / "m.gguf", kind))
    assert error / 10 <= np.abs(found.vectors - VECTORS).max() <= error
    assert (found.provenance["dtype"], found.provenance["dequantised"]) == (kind, "Q" in kind)
    assert column(found, "bytes")[1:5] == [b"the", b"s", b"\xe6", b"covid"]
    assert column(found, "word_start")[1:5] == [True, False, False, True]
    assert [*filter(None, column(found, "excluded"))] == ["special", "padding"]


def test_of_a_gguf_repository_only_the_header_and_the_table_are_fetched(hub, tmp_path):
    local = load_embeddings(write_gguf(tmp_path / "repo/m-Q8_0.gguf"))
    write_gguf(tmp_path / "repo/m-F32.gguf", "F32", split_max_tensors=1)
    hub.publish("lab/m-GGUF", tmp_path / "repo")
    with pytest.raises(ConceptAtlasError, match=r"Set 'gguf_file' to one of: m-F32.gguf, m-Q8_0"):
        load_embeddings("lab/m-GGUF")
    remote = load_embeddings("lab/m-GGUF", gguf_file="m-Q8_0.gguf")
    assert remote.tokens.equals(local.tokens)
    np.testing.assert_array_equal(remote.vectors, local.vectors)
    assert hub.bytes_sent < 3e6
    for source in ("lab/m-GGUF", tmp_path / "repo"):
        found = load_embeddings(source, gguf_file="m-F32.gguf", table="output")
        np.testing.assert_array_equal(found.vectors, -VECTORS)


@pytest.mark.parametrize("keep", [0, 10, 1000, 4_500_000])
def test_a_cut_gguf_file_is_named(tmp_path, keep):
    path = write_gguf(tmp_path / "m.gguf")
    path.write_bytes(path.read_bytes()[:keep])
    with pytest.raises(ConceptAtlasError, match="damaged or incomplete"):
        load_embeddings(path)


@pytest.mark.parametrize("axis", [0, 1])
def test_metas_numbered_files_are_joined(tmp_path, axis):
    write_tokenizer(tmp_path, words(4000))
    for number, part in enumerate(np.split(VECTORS, 2, axis)):
        torch.save(
            {"tok_embeddings.weight": torch.tensor(part)}, tmp_path / f"consolidated.0{number}.pth"
        )
    with pytest.raises(ConceptAtlasError, match="a slice of the table"):
        load_embeddings(tmp_path)
    (tmp_path / "params.json").write_text('{"dim": 64}')
    for source in (tmp_path, tmp_path / "consolidated.00.pth"):
        np.testing.assert_array_equal(load_embeddings(source).vectors, VECTORS)


def test_a_static_model_is_found_in_its_module_and_its_mapping_is_followed(hub, tmp_path):
    mapping = np.arange(60) % 16
    tensors = {"embeddings": VECTORS[:16], "mapping": mapping}
    write_model(tmp_path / "m/0_StaticEmbedding", tensors, words(60))
    write_model(tmp_path / "m/1_Dense", {"linear.weight": VECTORS[:64]})
    (tmp_path / "m/modules.json").write_text("[]")
    hub.publish("lab/static", tmp_path / "m")
    for source in (tmp_path / "m", "lab/static"):
        np.testing.assert_array_equal(load_embeddings(source).vectors, VECTORS[mapping])


def test_an_index_of_shards_that_are_gone_is_ignored(tmp_path):
    save_file(
        {TABLE: VECTORS},
        write_tokenizer(tmp_path, words(4000)) / "model-00001-of-00002.safetensors",
    )
    index = {"weight_map": {TABLE: "model-00001-of-00004.safetensors"}}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps(index))
    np.testing.assert_array_equal(load_embeddings(tmp_path).vectors, VECTORS)


def test_an_untied_output_layer_is_no_input_table_wherever_the_config_says_so(tmp_path):
    write_model(tmp_path, {"lm_head.weight": VECTORS}, text_config={"tie_word_embeddings": False})
    with pytest.raises(ConceptAtlasError, match="no tensor looks like the input"):
        load_embeddings(tmp_path)


def tuned(base, kind="AutoModelForCausalLM", **options):
    torch.manual_seed(0)
    model = getattr(transformers, kind).from_pretrained(base, **options.pop("head", {}))
    model = peft.get_peft_model(model, peft.LoraConfig(r=2, lora_alpha=6, **options)).eval()
    for weight in filter(lambda own: own.requires_grad, model.parameters()):
        weight.data += torch.randn_like(weight) / 4
    return model


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("options", "saves_table"),
    [
        ({"target_modules": ["c_attn"]}, False),
        ({"target_modules": ["c_attn"], "modules_to_save": ["wte"]}, False),
        ({"target_modules": ["wte"], "use_rslora": True, "alpha_pattern": {"wte": 3}}, False),
        ({"target_modules": ["wte", "lm_head"]}, True),
        ({"target_modules": ["c_attn"], "trainable_token_indices": [7, 9]}, False),
    ],
)
def test_an_adapter_gives_the_table_and_the_output_that_peft_does(
    audited, tmp_path, options, saves_table
):
    model = tuned(base := audited("causal"), **options)
    model.save_pretrained(tmp_path, save_embedding_layers=saves_table)
    ids, tokenizer = torch.tensor([[2, 7, 8, 9]]), transformers.AutoTokenizer.from_pretrained(base)
    with torch.no_grad():
        table = model.get_input_embeddings()(torch.arange(len(tokenizer)))
        logits = model(ids).logits
        output = model.get_output_embeddings()(torch.eye(16)).T
    np.testing.assert_allclose(load_embeddings(tmp_path, table="output").vectors, output, atol=1e-5)
    for found in (load_embeddings(tmp_path), load_embeddings(model, tokenizer=tokenizer)):
        np.testing.assert_allclose(found.vectors, table, atol=1e-5)
        assert found.tokens.equals(load_embeddings(base).tokens)
    torch.testing.assert_close(
        Model(tmp_path).forward({"input_ids": ids}).logits, logits, atol=1e-4, rtol=0
    )


def test_a_classifier_that_is_an_adapter_on_the_hub_is_audited_with_its_head(
    audited, hub, tmp_path
):
    options = {"task_type": "SEQ_CLS", "target_modules": ["query"], "head": {"num_labels": 3}}
    model = tuned(base := audited("headless"), "AutoModelForSequenceClassification", **options)
    model.peft_config["default"].base_model_name_or_path = "lab/base"
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    hub.publish("lab/base", base)
    hub.publish("lab/adapter", tmp_path / "adapter")
    expected = audit(
        model, terms=PLACES, tokenizer=transformers.AutoTokenizer.from_pretrained(base)
    )
    for source in ("lab/adapter", tmp_path / "adapter"):
        effects = audit(source, terms=PLACES).terms["effect"]
        np.testing.assert_allclose(effects, expected.terms["effect"], atol=1e-5)
        np.testing.assert_array_equal(
            load_embeddings(source).vectors, load_embeddings(base).vectors
        )


def test_an_unmerged_lora_needs_its_scale(tmp_path, caplog):
    left, right = VECTORS[:, :2].T.copy(), VECTORS[:64, :2].copy()
    parts = {
        "base_layer.weight": VECTORS,
        "lora_embedding_A.default": left,
        "lora_embedding_B.default": right,
    }
    write_model(tmp_path, {f"base_model.model.wte.{role}": own for role, own in parts.items()})
    np.testing.assert_array_equal(load_embeddings(tmp_path).vectors, VECTORS)
    assert "adapter on its table, which is ignored" in caplog.text
    assert main(["check", str(tmp_path)]) == 2
    (tmp_path / "adapter_config.json").write_text('{"lora_alpha": 8}')
    np.testing.assert_allclose(
        load_embeddings(tmp_path).vectors, VECTORS + 4 * (right @ left).T, atol=1e-4
    )
