import json
import shutil

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from safetensors.numpy import save_file

from conceptatlas import ConceptAtlasError, audit, load_embeddings
from conceptatlas.embeddings import hub_client
from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.io.fetch import fetch
from samples import TABLE, clustered, words, write_model, write_tokenizer

REPO = "lab/model"
VECTORS = clustered(1000, 512)
BALLAST = {f"model.layers.{at}.mlp.weight": np.ones((1000, 1000), np.float32) for at in range(4)}
SLACK = 400_000  # the tokenizer, and a few buffers of header


@pytest.fixture
def folder(hub, tmp_path):
    folder = write_model(tmp_path / "published", {TABLE: VECTORS, **BALLAST})
    hub.publish(REPO, folder)
    return folder


def assert_loads(expected=VECTORS, **options):
    embeddings = load_embeddings(REPO, **options)
    np.testing.assert_array_equal(embeddings.vectors, expected)
    return embeddings


@pytest.mark.parametrize("form", ["safetensors", "sharded", "zip", "legacy"])
def test_only_the_table_and_the_tokenizer_are_transferred(hub, tmp_path, form):
    folder, tensors = write_tokenizer(tmp_path / "m", words(1000)), {**BALLAST, TABLE: VECTORS}
    if form == "safetensors":
        save_file(tensors, folder / "model.safetensors")
    elif form == "sharded":
        shards = {name: f"model-{at}.safetensors" for at, name in enumerate(tensors)}
        for name, shard in shards.items():
            save_file({name: tensors[name]}, folder / shard)
        (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    else:
        state = {name: torch.from_numpy(values) for name, values in tensors.items()}
        torch.save(
            state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=form == "zip"
        )
    hub.publish(REPO, folder)
    assert_loads()
    assert VECTORS.nbytes < hub.bytes_sent < VECTORS.nbytes + SLACK
    assert not any("model-0" in path for path in hub.requests)


def test_the_revision_is_pinned_recorded_and_then_needs_no_request(hub, folder, tmp_path):
    assert assert_loads().provenance["revision"] == "a" * 40
    hub.publish(REPO, write_model(tmp_path / "newer", {TABLE: -VECTORS}), commit="b" * 40)
    hub.requests.clear()
    assert assert_loads().provenance["revision"] == "a" * 40
    assert hub.requests == []
    assert_loads(tensor=TABLE)  # a new request for the same branch stays on the pinned commit
    assert assert_loads(-VECTORS, revision="b" * 40).provenance["revision"] == "b" * 40


def test_a_branch_with_a_slash(hub, folder):
    hub.publish(REPO, folder, commit="c" * 40, branch="refs/pr/1")
    assert assert_loads(revision="refs/pr/1").provenance["revision"] == "c" * 40


def test_passing_errors_are_retried(hub, folder):
    hub.statuses = [429, 500, 503]
    assert_loads()


def test_a_transfer_that_keeps_breaking_is_resumed(hub, folder):
    hub.cut_after = 600_000
    assert_loads()
    assert hub.bytes_sent < 1.5 * VECTORS.nbytes


def test_a_server_that_ignores_ranges(hub, folder):
    hub.ignore_ranges = True
    assert_loads()


def test_a_download_that_failed_resumes_in_the_next_run(hub, folder):
    hub.cut_after, hub.fail_from = 2**19, 1_500_000
    with pytest.raises(ConceptAtlasError, match=r"did not deliver lab/model \(HTTP 503\)"):
        load_embeddings(REPO)
    hub.cut_after, hub.fail_from, hub.bytes_sent = None, None, 0
    assert_loads()
    assert hub.bytes_sent < VECTORS.nbytes / 2


@pytest.mark.parametrize("pattern", ["*.raw", "tokenizer.json"])
@pytest.mark.parametrize("damage", [slice(1000), slice(None, None, -1), None])
def test_a_file_damaged_on_disk_is_fetched_again(hub, folder, tmp_path, pattern, damage):
    assert_loads()
    (file,) = (tmp_path / "hf").rglob(pattern)
    if damage:
        file.write_bytes(file.read_bytes()[damage])
    else:
        file.unlink()
    assert_loads()


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors"])
def test_a_file_damaged_on_its_way_is_never_kept(hub, folder, tmp_path, name):
    hub.garbled[name] = 4
    with pytest.raises(ConceptAtlasError, match=f"{name} of lab/model arrived damaged 3 times"):
        download_whole(SourceSettings(source=REPO), tmp_path / "store")
    assert not list((tmp_path / "store").rglob(f"{name}*"))
    fetched = download_whole(SourceSettings(source=REPO), tmp_path / "store") / name
    assert fetched.read_bytes() == (folder / name).read_bytes()
    fetched.write_bytes(bytes(fetched.stat().st_size))
    download_whole(SourceSettings(source=REPO), tmp_path / "store")
    assert fetched.read_bytes() == (folder / name).read_bytes()


@pytest.fixture
def snapshot(folder, tmp_path):
    cache = tmp_path / "hf" / "hub" / "models--lab--model"
    (cache / "refs").mkdir(parents=True)
    (cache / "refs" / "main").write_text("a" * 40)
    return shutil.copytree(folder, cache / "snapshots" / ("a" * 40))


def test_a_cache_without_the_tokenizer_is_completed_once_the_hub_is_back(hub, snapshot):
    (snapshot / "tokenizer.json").unlink()
    hub.fail_from = 0
    with pytest.raises(ConceptAtlasError, match="did not deliver"):
        load_embeddings(REPO)
    hub.fail_from = None
    assert_loads()
    assert hub.bytes_sent < SLACK


@pytest.mark.parametrize("hub_state", ["up", "down", "offline"])
def test_a_cached_checkpoint_is_used(hub, snapshot, monkeypatch, hub_state):
    hub.fail_from = 0 if hub_state == "down" else None
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", hub_state == "offline")
    assert assert_loads().provenance["revision"] == "a" * 40
    assert hub.requests == ([] if hub_state == "offline" else [f"/api/models/{REPO}/revision/main"])


def test_offline_without_a_download_says_so(hub, folder, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ConceptAtlasError, match="HF_HUB_OFFLINE is set"):
        load_embeddings(REPO)


def test_a_gated_model_says_what_to_do_and_loads_with_a_token(hub, folder, monkeypatch):
    hub.gated.add(REPO)
    with pytest.raises(ConceptAtlasError, match=r"gated.*huggingface.co/lab/model.*HF_TOKEN"):
        load_embeddings(REPO)
    monkeypatch.setenv("HF_TOKEN", "secret")
    assert "secret" not in json.dumps(assert_loads().provenance)


def test_an_unknown_model_or_revision_fails_at_the_first_answer(hub, folder):
    with pytest.raises(ConceptAtlasError, match=r"'lab/modle' is no local folder.*spelling"):
        load_embeddings("lab/modle")
    with pytest.raises(ConceptAtlasError, match="no such revision"):
        load_embeddings(REPO, revision="v9")
    assert len(hub.requests) == 2


def test_the_wait_that_a_rate_limit_names_is_kept(hub, folder, monkeypatch):
    hub.statuses, hub.refusal_headers, waits = [429], {"RateLimit": '"api";r=0;t=55'}, []
    monkeypatch.setattr(hub_client.time, "sleep", waits.append)
    assert_loads()
    assert waits == [56]


@pytest.mark.parametrize(("token", "sent"), [("secret", "Bearer secret"), ("", None)])
def test_a_default_login_in_netrc_is_never_sent(hub, folder, monkeypatch, tmp_path, token, sent):
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("HF_TOKEN", token)
    assert_loads()
    assert {*hub.logins} == {sent}


def test_a_data_set_comes_from_the_endpoint_with_the_token_at_one_commit(hub, folder, monkeypatch):
    url, target = (
        "https://huggingface.co/datasets/lab/d/resolve/main/config.json",
        folder / "d/copy",
    )
    hub.publish("datasets/lab/d", folder)
    hub.gated.add("datasets/lab/d")
    with pytest.raises(ConceptAtlasError, match="HF_TOKEN"):
        fetch(url, None, target)
    monkeypatch.setenv("HF_TOKEN", "secret")
    fetch(url, None, target)
    hub.publish("datasets/lab/d", write_model(folder / "new", {TABLE: VECTORS}, a=1), "b" * 40)
    fetch(url, None, target)
    assert target.read_text() == "{}"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ConceptAtlasError, match="HF_HUB_OFFLINE is set"):
        fetch(url, None, target)


def test_shards_are_fetched_by_the_names_in_the_index(hub, folder, tmp_path):
    shard = "model.safetensors-00001-of-00001.safetensors"
    (folder / "model.safetensors").rename(folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": {TABLE: shard}}))
    assert (download_whole(SourceSettings(source=REPO), tmp_path / "store") / shard).is_file()


def test_a_model_in_a_subfolder_is_found_or_chosen(hub, tmp_path):
    top = write_tokenizer(tmp_path / "top", words(1000))
    (write_model(top / "first", {TABLE: VECTORS}) / "tokenizer.json").unlink()
    hub.publish(REPO, top)
    assert_loads()
    write_model(top / "second", {TABLE: -VECTORS})
    hub.publish(REPO, top, commit="b" * 40)
    for source, more in ((REPO, {"revision": "b" * 40}), (top, {})):
        with pytest.raises(ConceptAtlasError, match="Set 'subfolder' to one of: first, second"):
            load_embeddings(source, **more)
        found = load_embeddings(source, subfolder="second", **more)
        np.testing.assert_array_equal(found.vectors, -VECTORS)
    whole = download_whole(SourceSettings(source=REPO, subfolder="first"), tmp_path / "store")
    assert {"model.safetensors", "tokenizer.json"} <= {file.name for file in whole.iterdir()}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "bert", "architectures": ["BertModel"]}, "has no head"),
        ({"model_type": "llama", "quantization_config": {"quant_method": "awq"}}, "with AWQ"),
        ({"model_type": "mamba", "architectures": ["MambaForTokenClassification"]}, "for tagging"),
        ({"model_type": "unheard_of"}, "of a kind that transformers knows"),
    ],
)
def test_what_cannot_run_is_refused_before_its_weights_come(hub, folder, config, message):
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ConceptAtlasError, match=message):
        audit(REPO, terms=["a", "b"])
    assert hub.bytes_sent < SLACK
