"""A saved model is the one that was judged, keeps what its source had, and costs no other file."""

import json
import os
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from conceptatlas import ConceptAtlasError, audit, check_vocabulary, edit
from conceptatlas.editing.patches import Patches
from conceptatlas.health import repair
from samples import contents
from tiny_models import (
    FEW_TEMPLATES,
    PLACES,
    QUICK,
    byte_tokenizer,
    random_network,
    save_both,
    score,
    write_audited_model,
)

pytestmark = pytest.mark.usefixtures("few_other_words")


@pytest.fixture(scope="module")
def edited(audited, few_other_words):
    return edit(audited("classifier"), **QUICK)


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def test_a_second_save_leaves_what_was_added(edited, tmp_path):
    put(tmp_path, {".git/HEAD": b"main"})
    edited.save(tmp_path)
    put(tmp_path, {"notes.txt": b"mine", "checkpoint-500/model.safetensors": b"tuned"})
    before = contents(tmp_path)
    edited.save(tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["README.md", "model.safetensors", "adapter_config.json"])
def test_a_changed_file_or_one_that_would_load_with_the_model_stops_a_save(edited, tmp_path, name):
    put(edited.save(tmp_path), {name: b"mine"})
    before = contents(tmp_path)
    with pytest.raises(ConceptAtlasError, match=f"would be lost.*{name}"):
        edited.save(tmp_path)
    assert contents(tmp_path) == before


def test_no_source_no_other_folder_and_no_edit_is_replaced(edited, audited, tmp_path, monkeypatch):
    with pytest.raises(ConceptAtlasError, match="holds the source model"):
        edited.save(audited("classifier"))
    put(tmp_path, {"other/data.csv": b"mine"})
    with pytest.raises(ConceptAtlasError, match=r"data\.csv"):
        edited.save(tmp_path / "other")
    monkeypatch.delattr(repair, "Estimator")  # the refusal comes before the work
    with pytest.raises(ConceptAtlasError, match="holds an edited model"):
        check_vocabulary(audited("classifier")).repair(edited.save(tmp_path / "edit"))


def test_the_current_folder_stays_and_its_files_have_ordinary_modes(edited, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mask = os.umask(0o027)
    try:
        edited.save(".")
    finally:
        os.umask(mask)
    assert Path("model.safetensors").is_file()
    assert {file.stat().st_mode & 0o777 for file in Path().iterdir()} == {0o640}


def test_the_card_opens_with_the_verdict_and_names_its_reader(edited, tmp_path):
    card = (edited.save(tmp_path) / "README.md").read_text().split("---\n\n")[1]
    assert card.startswith("# Verdict: too little evidence\n")
    assert "has not passed its proof" in card and "AutoModelForSequenceClassification" in card


def test_a_source_that_has_changed_is_not_saved(audited, tmp_path):
    source = shutil.copytree(audited("classifier"), tmp_path / "source")
    network = transformers.AutoModelForSequenceClassification.from_pretrained(source)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    edits = edit(network, tokenizer=tokenizer, **QUICK), edit(source, **QUICK)
    network.classifier.weight.data *= 5
    network.save_pretrained(source)
    for found in edits:
        with pytest.raises(ConceptAtlasError, match="has changed since it was judged"):
            found.save(tmp_path / "saved")
    assert not (tmp_path / "saved").exists()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_the_rows_that_are_judged_are_those_that_16_bits_can_store(tmp_path, dtype):
    source = write_audited_model(tmp_path / "source", "classifier", dtype)
    weights = load_file(source / "model.safetensors")
    weights["classifier.bias"] = torch.tensor([1 / 3, 0])  # some checkpoints keep a few in float32
    save_file(weights, source / "model.safetensors", {"format": "pt"})
    found = edit(source, **QUICK | {"templates": None})
    saved = load_file(found.save(tmp_path / "saved") / "model.safetensors")
    assert {name: saved[name].dtype for name in saved} == {
        name: weights[name].dtype for name in weights
    }
    patch = Patches(found.patches).of("edit", 0)
    table = saved["bert.embeddings.word_embeddings.weight"]
    assert torch.equal(table[patch.token_ids].float(), torch.from_numpy(patch.rows))
    spread = audit(tmp_path / "saved", terms=PLACES).summary["spread"][0].as_py()
    assert spread == pytest.approx(score(found, "spread", "resample")["value"], rel=1e-4)


@pytest.mark.parametrize("is_on_the_hub", [False, True])
def test_sentence_transformers_modules_stay_and_private_files_do_not(
    audited, tmp_path, hub, is_on_the_hub
):
    source = shutil.copytree(audited("headless"), tmp_path / "source")
    modules = [{"path": path} for path in ("", "1_Pooling", "2_Dense", "3_Normalize")]
    kept = {"modules.json": json.dumps(modules).encode(), "LICENSE.txt": b"MIT"}
    kept |= {"1_Pooling/config.json": b'{"cls": true}', "2_Dense/model.safetensors": b"dense"}
    kept |= dict.fromkeys(["sentence_bert_config.json", "config_sentence_transformers.json"], b"{}")
    put(source, kept | {"train.csv": b"private", "onnx/model.onnx": b"unedited"})
    hub.publish("lab/encoder", source)
    health = check_vocabulary("lab/encoder" if is_on_the_hub else source)
    saved = contents(health.repair(tmp_path / "repaired"))
    assert kept.items() <= saved.items() and not {"train.csv", "onnx/model.onnx"} & {*saved}


def test_a_language_model_keeps_its_settings_in_their_own_form(tmp_path):
    tokenizer = byte_tokenizer(chat_template="{{ messages[0].content }}")
    network = random_network(tokenizer, "LlamaForCausalLM", tie_word_embeddings=True)
    source = save_both(network, tokenizer, tmp_path / "source")
    # As transformers 4 writes and reads them. The temperature is invalid without do_sample.
    config = json.loads((source / "config.json").read_text())
    del config["rope_parameters"]
    config |= {"rope_theta": 5e5, "rope_scaling": {"rope_type": "linear", "factor": 4.0}}
    (source / "config.json").write_text(json.dumps(config))
    (source / "generation_config.json").write_text('{"temperature": 0.6}')
    templates = [f"So {template}" for template in FEW_TEMPLATES]
    found = edit(
        source, **QUICK | {"templates": templates}, contrast=[["!"], ["?"]], cue="So{attribute}"
    )
    before, after = contents(source), contents(found.save(tmp_path / "saved"))
    assert json.loads(after["config.json"]) == config | {"tie_word_embeddings": False}
    for name in before.keys() - {"config.json", "model.safetensors"}:
        assert after[name] == before[name], name
    assert b"no longer shares the input table" in after["README.md"]
