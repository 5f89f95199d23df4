"""Which files of a folder or repository are a model's weights and tokenizer, by their names."""

import json
import re
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean

ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = ("adapter_model.safetensors", "adapter_model.bin")
VOCABULARY_FILE = re.compile(r"(tokenizer|tekken)\.json|vocab\.(txt|json)|[^/]+\.(model|tiktoken)")
TOKENIZER_FILE = re.compile(
    rf"{VOCABULARY_FILE.pattern}|(tokenizer_config|special_tokens_map|added_tokens)\.json"
    r"|merges\.txt|bpe\.codes|[^/]+\.spm|dict\.txt|chat_template\.jinja"
)
# Every file that the tokenizer readers and the table finder consult.
DESCRIPTION_FILE = re.compile(rf"{TOKENIZER_FILE.pattern}|(config|params|adapter_config)\.json")
PROCESSOR_FILE = re.compile(r"\w*processor_config\.json|chat_template\.json")
GENERATION_FILE, MODULES_FILE = "generation_config.json", "modules.json"
NEEDED_TO_RUN = re.compile(
    rf"{DESCRIPTION_FILE.pattern}|{PROCESSOR_FILE.pattern}|generation_config\.json"
    r"|modules\.json|sentence_\w+_config\.json"
)
_COMPANION = re.compile(
    r"(modules|config_sentence_transformers|router_config)\.json"
    r"|additional_chat_templates/[^/]+\.jinja"
    r"|(LICEN[CS]E|NOTICE|USE_POLICY)[^/]*"
)
WEIGHTS_FILE = re.compile(r"[^/]+\.(safetensors|bin)(\.index\.json)?")
PARALLEL_SHARD = re.compile(r"consolidated\.\d\d\.pth")
_NOT_WEIGHTS = re.compile(
    r"training_args|optimizer|scheduler|scaler|rng_state|openvino|adapter_model"
)
_GGUF_PART = re.compile(r"-(\d{5})-of-\d{5}(?=\.gguf$)")
_FILES_SHOWN = 12


def weight_files(names: Collection[str]) -> list[str]:
    """Pick one copy of the weights, since many repositories hold them in several formats."""
    for stem in ("model.safetensors", "pytorch_model.bin"):
        for name in (stem, f"{stem}.index.json"):
            if name in names:
                return [name]
    candidates = sorted(name for name in names if "/" not in name and not _NOT_WEIGHTS.match(name))
    endings = (
        ".safetensors.index.json",
        ".safetensors",
        ".bin.index.json",
        ".bin",
        (".pth", ".pt"),
    )
    return next(
        filter(None, ([name for name in candidates if name.endswith(end)] for end in endings)), []
    )


def has_weights(names: Collection[str]) -> bool:
    return bool(weight_files(names) or {*ADAPTER_WEIGHTS} & {*names})


def has_vocabulary(names: Collection[str]) -> bool:
    return any(map(VOCABULARY_FILE.fullmatch, names))


def gguf_parts(names: Collection[str], chosen: str | None, origin: object) -> list[str]:
    """Return the files of the one GGUF model that is meant, or none if other weights are."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and not re.search("mmproj|imatrix", name):
            models.setdefault(_GGUF_PART.sub("", name), []).append(name)
    if chosen and _GGUF_PART.sub("", chosen) in models:
        return models[_GGUF_PART.sub("", chosen)]
    if not chosen and (has_weights(names) or len(models) <= 1):
        return [] if has_weights(names) else next(iter(models.values()), [])
    problem = (
        f"no GGUF file '{chosen}'.{did_you_mean(chosen, models)}" if chosen else "several models."
    )
    raise ConceptAtlasError(
        f"{origin} holds {problem} Set 'gguf_file' to one of: "
        f"{', '.join([*models][:_FILES_SHOWN]) or 'it has none'}."
    )


def model_files(names: Collection[str], subfolder: str | None, origin: object) -> dict[str, str]:
    """Map each of the model's files to its path among ``names``, which can be in subfolders."""
    folders: dict[str, dict[str, str]] = {}
    for name in names:
        folder, _, file_name = name.rpartition("/")
        folders.setdefault(folder, {})[file_name] = name
    filled = [folder for folder in sorted(folders) if has_weights(folders[folder])]
    if MODULES_FILE in names and "" not in filled:  # sentence-transformers' first module
        filled = [folder for folder in filled if folder.startswith("0_")] or filled
    chosen = PurePosixPath(subfolder).as_posix().strip("./") if subfolder else None
    if chosen is None and ("" in filled or len(filled) <= 1):
        chosen = next(iter(filled), "")
    elif chosen not in filled:
        problem = f"no weights in '{chosen}'" if subfolder else "models in several subfolders"
        raise ConceptAtlasError(
            f"{origin} holds {problem}. Set 'subfolder' to one of: "
            f"{', '.join(path or '.' for path in filled[:_FILES_SHOWN]) or 'it has none'}."
        )
    own_files = folders.get(chosen, {})
    for folder in (
        chosen,
        chosen.replace("text_encoder", "tokenizer"),
        chosen.rpartition("/")[0],
        "",
    ):
        if has_vocabulary(found := folders.get(folder, {})):
            return {
                name: found[name] for name in filter(TOKENIZER_FILE.fullmatch, found)
            } | own_files
    return own_files


def names_in(folder: Path) -> list[str]:
    """List a folder's files, and its subfolders' if it has no weights of its own."""
    names = [file.name for file in folder.iterdir() if file.is_file()]
    deeper = () if has_weights(names) else folder.glob("[!.]*/*")
    return sorted(
        [*names, *(f"{file.parent.name}/{file.name}" for file in deeper if file.is_file())]
    )


def model_folders(folder: Path, subfolder: str | None = None) -> tuple[Path, Path]:
    """Return where the weights are, and where the tokenizer is."""
    names = names_in(folder)
    if subfolder and (folder / subfolder).is_dir():
        names += [
            (Path(subfolder) / file.name).as_posix() for file in (folder / subfolder).iterdir()
        ]
    files = model_files(names, subfolder, folder)
    weights = [name for name in files if has_weights([name])]
    first = (folder / files[weights[0]]).parent if weights else folder
    vocabulary = next(filter(VOCABULARY_FILE.fullmatch, files), None)
    return first, (folder / files[vocabulary]).parent if vocabulary else first


def companions(names: Collection[str], modules: bytes, origin: object) -> list[str]:
    """Return the files that a saved model needs besides those that transformers loads.

    They are the licence, further chat templates and sentence-transformers' modules. ``modules`` is
    the content of modules.json, whose first entry is the model itself.
    """
    try:
        folders = {PurePosixPath(module["path"]) for module in json.loads(modules)[1:]}
    except (LookupError, TypeError, ValueError, RecursionError) as error:
        raise ConceptAtlasError(
            f"The {MODULES_FILE} of {origin} is damaged ({error!r}). Restore the file."
        ) from None
    folders -= {PurePosixPath()}
    return sorted(
        name
        for name in names
        if not any(part.startswith(".") for part in name.split("/"))
        and (_COMPANION.fullmatch(name) or folders & {*PurePosixPath(name).parents})
    )


def companions_in(folder: Path) -> list[str]:
    listing = folder / MODULES_FILE
    pattern = "**/*" if listing.is_file() else "*"
    files = [*folder.glob(pattern), *folder.glob("additional_chat_templates/*")]
    names = {file.relative_to(folder).as_posix() for file in files if file.is_file()}
    return companions(names, listing.read_bytes() if listing.is_file() else b"[]", folder)


def adapter_config(folder: Path) -> dict[str, Any]:
    """Return the config of a PEFT adapter, or nothing if the folder holds none."""
    if not (path := folder / ADAPTER_CONFIG).is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (TypeError, ValueError, RecursionError) as error:
        raise ConceptAtlasError(f"{path} is damaged ({error}). Restore the file.") from None
