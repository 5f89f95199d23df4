import json
import os

import numpy as np
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError, load_embeddings
from samples import TABLE, clustered, words, write_model, write_tokenizer

VECTORS = clustered(96, 16)
SMALL = {"vocab_size": 96, "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
DENSE = {**SMALL, "intermediate_size": 96}
ARCHITECTURES = {
    "AlbertForMaskedLM": {**DENSE, "embedding_size": 8, "max_position_embeddings": 96},
    "BertForMaskedLM": DENSE,
    "BartForConditionalGeneration": {"vocab_size": 96, "d_model": 16, "encoder_layers": 1},
    "BloomForCausalLM": SMALL,
    "CTRLLMHeadModel": {**SMALL, "dff": 32},
    "DebertaV2Model": DENSE,
    "GPT2LMHeadModel": {**SMALL, "n_positions": 96},
    "GPTNeoXForCausalLM": DENSE,
    "LlamaForCausalLM": DENSE,
    "MambaForCausalLM": {"vocab_size": 96, "hidden_size": 16, "num_hidden_layers": 1},
    "OpenAIGPTLMHeadModel": SMALL,
    "T5ForConditionalGeneration": {**SMALL, "d_ff": 96},
    "XLMModel": {"vocab_size": 96, "emb_dim": 16, "n_layers": 1, "n_heads": 2},
    "XLNetLMHeadModel": {**SMALL, "d_head": 8, "d_inner": 32},
}


def build(architecture, **changes):
    torch.manual_seed(0)
    model_class = getattr(transformers, architecture)
    return model_class(model_class.config_class(**ARCHITECTURES[architecture], **changes))


def assert_table(folder, expected):
    expected = expected.detach().float().numpy() if torch.is_tensor(expected) else expected
    np.testing.assert_array_equal(load_embeddings(folder).vectors, expected)


@pytest.fixture
def folder(tmp_path):
    return write_tokenizer(tmp_path / "model", words(96))


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("form", ["safetensors", "bin"])
@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_table_is_the_one_that_transformers_uses(folder, architecture, form, tied):
    model = build(architecture, tie_word_embeddings=tied)
    if form == "bin":
        model.config.save_pretrained(folder)
        torch.save(model.state_dict(), folder / "pytorch_model.bin")
    else:
        model.save_pretrained(folder)
    assert_table(folder, model.get_input_embeddings().weight)
    if output := model.get_output_embeddings():
        found = load_embeddings(folder, table="output").vectors
        np.testing.assert_array_equal(found, output.weight.detach())


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("form", ["sharded", "zip", "legacy"])
def test_every_precision_in_every_format(folder, dtype, form):
    model = build("LlamaForCausalLM").to(dtype)
    if form == "sharded":
        model.save_pretrained(folder, max_shard_size="2KB")
        index = json.loads((folder / "model.safetensors.index.json").read_text())["weight_map"]
        for shard in set(index.values()) - {index[TABLE]}:
            (folder / shard).unlink()  # only the table's shard is needed
    else:
        path = folder / "pytorch_model.bin"
        torch.save(model.state_dict(), path, _use_new_zipfile_serialization=form == "zip")
    assert_table(folder, model.get_input_embeddings().weight)


@pytest.mark.parametrize("is_zip", [True, False])
def test_views_parameters_and_nested_state_dicts(folder, is_zip):
    def save(table):
        state = {"step": 3, "model": {"ids": torch.arange(5), "wte.weight": table}}
        torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)

    large = torch.from_numpy(clustered(200, 96))
    for table in (large[7:103], large[:16].T, torch.nn.Parameter(large[:96].clone())):
        save(table)
        assert_table(folder, table)
    save(large[:96, :16])
    with pytest.raises(ConceptAtlasError, match="strided view"):
        load_embeddings(folder)


@pytest.mark.parametrize("is_zip", [True, False])
def test_code_in_a_pickle_is_refused_and_never_run(folder, tmp_path, is_zip):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    state = {TABLE: torch.from_numpy(VECTORS), "extra": MakesAFolder()}
    torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
    with pytest.raises(ConceptAtlasError, match=r"holds more than weights.*mkdir"):
        load_embeddings(folder)
    assert not (tmp_path / "ran").exists()


def test_an_ambiguous_table_lists_the_candidates_and_takes_an_override(folder):
    names = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
    write_model(folder, dict(zip(names, (VECTORS, -VECTORS), strict=True)))
    with pytest.raises(ConceptAtlasError, match="Set 'tensor'") as refusal:
        load_embeddings(folder)
    assert all(f"{name}  [96, 16] F32" in str(refusal.value) for name in names)
    np.testing.assert_array_equal(load_embeddings(folder, tensor=names[1]).vectors, -VECTORS)
    with pytest.raises(ConceptAtlasError, match=f"Did you mean '{names[1]}'"):
        load_embeddings(folder, tensor="decoder.embed_token.weight")


def test_an_unknown_name_is_found_by_its_shape(folder):
    tensors = {"lookup.w": VECTORS, "lm_head.weight": -VECTORS, "mlp.w": clustered(16, 16)}
    assert_table(write_model(folder, tensors), VECTORS)


def test_an_output_layer_stands_in_only_when_it_is_tied(folder):
    assert_table(write_model(folder, {"lm_head.weight": VECTORS}), VECTORS)
    with pytest.raises(ConceptAtlasError, match="no tensor looks like"):
        load_embeddings(write_model(folder, {"lm_head.weight": VECTORS}, tie_word_embeddings=False))


@pytest.mark.parametrize(
    "tensors",
    [
        {TABLE: VECTORS.astype(np.int8)},
        {TABLE: np.ones((96, 2), np.uint32), "model.embed_tokens.scales": VECTORS},
        {"model.embed_tokens.qweight": np.ones((12, 16), np.int32), "lm_head.weight": VECTORS},
        {TABLE: VECTORS, "model.embed_tokens.weight_scale": VECTORS[0]},
    ],
)
def test_a_quantised_table_is_refused(folder, tensors):
    with pytest.raises(ConceptAtlasError, match="is quantised"):
        load_embeddings(write_model(folder, tensors, words(96)))


def test_float8_is_refused_as_the_table_and_harmless_elsewhere(folder):
    table = torch.from_numpy(VECTORS)
    small = table.to(torch.float8_e4m3fn)
    torch.save({TABLE: table, "model.layers.0.mlp.weight": small}, folder / "pytorch_model.bin")
    assert_table(folder, VECTORS)
    torch.save({TABLE: small}, folder / "pytorch_model.bin")
    with pytest.raises(ConceptAtlasError, match="is quantised"):
        load_embeddings(folder)


@pytest.mark.parametrize("name", ["model.safetensors", "pytorch_model.bin"])
@pytest.mark.parametrize("keep", [0, 5, 40, -100])
def test_a_cut_checkpoint_is_named(folder, name, keep):
    if name.endswith(".bin"):
        torch.save({TABLE: torch.from_numpy(VECTORS)}, folder / name)
    else:
        write_model(folder, {TABLE: VECTORS})
    (folder / name).write_bytes((folder / name).read_bytes()[:keep])
    with pytest.raises(ConceptAtlasError, match=f"{name} in .* is damaged or incomplete"):
        load_embeddings(folder)


@pytest.mark.parametrize(("rows", "message"), [(10**12, "The limits are"), (10**7, "it ends at")])
def test_a_header_that_claims_too_much_is_refused(folder, rows, message):
    entry = {"dtype": "F32", "shape": [rows, 1024], "data_offsets": [0, rows * 4096]}
    header = json.dumps({TABLE: entry}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header)
    with pytest.raises(ConceptAtlasError, match=message):
        load_embeddings(folder)


def test_a_folder_without_weights_or_tokenizer_says_which(folder):
    with pytest.raises(ConceptAtlasError, match=r"no \.safetensors or \.bin weights"):
        load_embeddings(folder)
    (write_model(folder, {TABLE: VECTORS}) / "tokenizer.json").unlink()
    with pytest.raises(ConceptAtlasError, match=r"holds no tokenizer.*'tokens'"):
        load_embeddings(folder)
