"""The files that go with a saved model's weights: its config, its tokenizer and all the rest.

Where the model came from a folder, these are that folder's own files, with only what has changed
written anew. Files in the form of the newest transformers can mean something else to older ones.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from conceptatlas.embeddings.layout import (
    ADAPTER_CONFIG,
    GENERATION_FILE,
    MODULES_FILE,
    NEEDED_TO_RUN,
    TOKENIZER_FILE,
    companions_in,
)
from conceptatlas.io.text_files import read_json, read_json_object
from conceptatlas.lm.abilities import load, load_tokenizer
from conceptatlas.lm.model import Description

_CONFIG, _TOKENIZER_CONFIG, _ADDED = "config.json", "tokenizer_config.json", "added_tokens.json"
# These say how a config was loaded, and nothing about the model.
_OF_THE_LOADING = ("dtype", "_name_or_path", "transformers_version")


def save_tokenizer(model: Description, folder: Path) -> None:
    tokenizer, source = model.tokenizer, model.tokenizer_folder
    if source is None:
        tokenizer.save_pretrained(folder)
        return
    for file in source.iterdir():
        if TOKENIZER_FILE.fullmatch(file.name) and file.is_file():
            shutil.copyfile(file, folder / file.name)
    if len(tokenizer) == model.stored_token_count:
        return
    added = tokenizer.added_tokens_decoder
    settings = read_json_object(source / _TOKENIZER_CONFIG)
    settings["added_tokens_decoder"] = {
        str(number): _described(token) for number, token in added.items()
    }
    _write_json(settings, folder / _TOKENIZER_CONFIG)
    if (folder / _ADDED).is_file():
        _write_json({token.content: number for number, token in added.items()}, folder / _ADDED)
    # A tokenizer would store the truncation of its last call.
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))


def tokenizer_as_saved(model: Description) -> Any:
    """Return the tokenizer that a user of the saved model would load."""
    with TemporaryDirectory() as folder:
        save_tokenizer(model, Path(folder))
        return load_tokenizer(Path(folder), config=model.config)


def copy_from_source(model: Description, folder: Path) -> None:
    """Give ``folder``, which transformers has just written, all else that the source had."""
    assert model.folder and model.weights
    loaded = json.loads(load("AutoConfig", model.weights).to_json_string())
    config = _with_changes(
        read_json_object(model.weights / _CONFIG), loaded, read_json_object(folder / _CONFIG)
    )
    (folder / GENERATION_FILE).unlink(missing_ok=True)
    for file in model.weights.iterdir():
        is_apart = TOKENIZER_FILE.fullmatch(file.name) or file.name == ADAPTER_CONFIG
        if NEEDED_TO_RUN.fullmatch(file.name) and not is_apart:
            shutil.copyfile(file, folder / file.name)
    _write_json(config, folder / _CONFIG)
    for name in companions_in(model.folder):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(model.folder / name, folder / name)
    modules = read_json(folder / MODULES_FILE) if (folder / MODULES_FILE).is_file() else []
    if modules and modules[0].get("path"):  # the model itself is now at the top
        _write_json([modules[0] | {"path": ""}, *modules[1:]], folder / MODULES_FILE)


def _with_changes(
    stored: dict[str, Any], loaded: dict[str, Any], saved: dict[str, Any]
) -> dict[str, Any]:
    """Carry over to ``stored`` what differs between the config as loaded and as saved."""
    changed = dict(stored)
    for key, value in saved.items():
        if key in _OF_THE_LOADING or (key in loaded and value == loaded[key]):
            continue
        is_section = key.endswith("_config") and isinstance(stored.get(key), dict)
        changed[key] = _with_changes(stored[key], loaded[key], value) if is_section else value
    return changed


def _described(token: Any) -> dict[str, Any]:
    keys = ("content", "lstrip", "normalized", "rstrip", "single_word", "special")
    return {key: getattr(token, key) for key in keys}


def _write_json(content: Any, path: Path) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
