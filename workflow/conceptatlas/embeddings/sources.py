"""Telling a hub id from a folder or a file, with at most a glance into them."""

import re
from pathlib import Path
from typing import Literal

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import (
    ADAPTER_WEIGHTS,
    DESCRIPTION_FILE,
    NEEDED_TO_RUN,
    PARALLEL_SHARD,
    WEIGHTS_FILE,
    adapter_config,
    companions_in,
    gguf_parts,
    has_vocabulary,
    model_folders,
    names_in,
    weight_files,
)
from conceptatlas.embeddings.settings import SourceSettings

SourceKind = Literal["hub", "folder", "checkpoint", "gguf", "numpy", "vectors"]

HUB_STORE = "resources/hub"  # within a project
INPUT_MODULE = (
    "word_embeddings?|embed_tokens|tok_embeddings|token_embeddings?|tokens_embed|wte|embed_in"
    "|shared"
)

_TORCH_STARTS = (b"PK\x03\x04", b"\x80\x02\x8a\x0al\xfc")
# The Embedding Projector's two files, as its guide, TensorBoard and gensim name them.
_PROJECTOR = {"vectors": "metadata", "tensors": "metadata", "tensor": "metadata", "vecs": "meta"}
_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_KNOWN_SUFFIXES = re.compile(
    r"(\.(txt|vec|bin|w2v|csv|tsv|npy|npz|gz|bz2|xz|zip"
    r"|gguf|pth?|ckpt|safetensors|parquet|arrow|feather|jsonl?|xlsx))+$",
    re.IGNORECASE,
)
_OF_TOKENS = {"tokens", "token_style", "token_column"}
_OF_MODELS = {*_OF_TOKENS, "tensor", "table"}
_OPTIONS: dict[SourceKind, tuple[str, set[str]]] = {
    "hub": ("a Hugging Face model", {*_OF_MODELS, "subfolder", "gguf_file", "revision"}),
    "folder": ("a model folder", {*_OF_MODELS, "subfolder", "gguf_file"}),
    "checkpoint": ("a checkpoint", _OF_MODELS),
    "gguf": ("a GGUF file", _OF_MODELS),
    "numpy": ("a NumPy file", {*_OF_TOKENS, "tensor"}),
    "vectors": ("a vector file", {*_OF_TOKENS, "vector_columns", "sheet"}),
}


def local_path(source: str) -> Path:
    return Path(source).expanduser()


def source_kind(source: str) -> SourceKind:
    """Classify ``source``. A local path wins over a hub id of the same spelling."""
    path = local_path(source)
    if path.is_dir():
        return "folder"
    if path.is_file():
        return _file_kind(path)
    # A repository's own name can end in .gguf.
    is_repository = source.lower().endswith(".gguf") and not path.parent.is_dir()
    if _HUB_ID.fullmatch(source) and (is_repository or not _KNOWN_SUFFIXES.search(source)):
        return "hub"
    if "://" in source:
        raise ConceptAtlasError(
            f"'{source}' is a web address. Give a Hugging Face id such as "
            "'albert/albert-base-v2', or download the file and give its path."
        )
    raise ConceptAtlasError(
        f"'{source}' is no file or folder (looked for {path.absolute()}) and no Hugging Face id. "
        "Check the spelling. For a part of a repository, set 'subfolder' or 'gguf_file'."
    )


def _file_kind(path: Path) -> SourceKind:
    if (suffix := path.suffix.lower()) in (".npy", ".npz"):
        return "numpy"
    with path.open("rb") as stream:
        start = stream.read(8)
    if start.startswith(b"GGUF") or suffix == ".gguf":
        return "gguf"
    is_torch = suffix == ".bin" and start.startswith(_TORCH_STARTS)
    return (
        "checkpoint"
        if is_torch or suffix in (".safetensors", ".pth", ".pt", ".ckpt")
        else "vectors"
    )


def checked_kind(settings: SourceSettings) -> SourceKind:
    """Classify the source, and refuse an option that it would ignore or a missing token list."""
    kind = source_kind(settings.source)
    description, allowed = _OPTIONS[kind]
    if ignored := settings.options - allowed:
        raise ConceptAtlasError(
            f"'{settings.source}' is {description}, which takes no '{min(ignored)}'. Remove it."
        )
    if settings.tokens and not local_path(settings.tokens).exists():
        raise ConceptAtlasError(
            f"The tokens of '{settings.source}' are missing: there is no "
            f"{local_path(settings.tokens).absolute()}. Check the spelling."
        )
    return kind


def default_name(source: str) -> str:
    """Return the source's last part, less a file's known suffixes."""
    path = local_path(source)
    if path.is_dir():
        return path.resolve().name if path.name in ("", "..") else path.name
    return _KNOWN_SUFFIXES.sub("", path.name) if path.is_file() else path.name


def token_source(settings: SourceSettings) -> Path | None:
    """Return the ``tokens`` setting, or else the list that lies beside a file of values."""
    if settings.tokens:
        return local_path(settings.tokens)
    if source_kind(settings.source) not in ("numpy", "vectors"):
        return None
    path = local_path(settings.source)
    beside = [path.with_suffix(f".tokens.{end}") for end in ("json", "txt")]
    for values, names in _PROJECTOR.items():
        if path.name.endswith(f"{values}.tsv"):
            beside.append(path.with_name(path.name.replace(f"{values}.tsv", f"{names}.tsv")))
    return next(filter(Path.is_file, beside), None)


def local_gguf(settings: SourceSettings) -> list[Path]:
    """Return the parts of a local GGUF model, or none if the source is something else."""
    if (kind := source_kind(settings.source)) not in ("gguf", "folder") or settings.subfolder:
        return []
    path = local_path(settings.source)
    if kind == "folder":
        return [path / name for name in gguf_parts(names_in(path), settings.gguf_file, path)]
    if not re.search(r"-of-\d{5}\.gguf$", path.name):
        return [path]
    beside = [file.name for file in path.parent.glob("*.gguf")]
    return [path.with_name(name) for name in gguf_parts(beside, path.name, path.parent)]


def can_run(settings: SourceSettings) -> bool:
    is_model = source_kind(settings.source) in ("hub", "folder") and not local_gguf(settings)
    return is_model and settings.table == "input" and not settings.gguf_file


def may_write_text(settings: SourceSettings) -> bool:
    """Say whether a local folder's config is of a kind of model that could have a language head."""
    folder, _ = model_folders(local_path(settings.source), settings.subfolder)
    config = folder / "config.json"
    return bool(adapter_config(folder)) or (
        config.is_file() and b'"model_type"' in config.read_bytes()
    )


def output_side(settings: SourceSettings) -> SourceSettings | None:
    """Return the same source's output table, if it can have one."""
    if (
        source_kind(settings.source) in ("numpy", "vectors")
        or settings.tensor
        or settings.table == "output"
    ):
        return None
    return settings.model_copy(update={"table": "output"})


def base_of(folder: Path) -> SourceSettings | None:
    """Return the model that an adapter names, unless that lies in the same folder."""
    config = adapter_config(folder)
    if not config or weight_files(names_in(folder)):
        return None
    if not (name := config.get("base_model_name_or_path")):
        return None
    # Its path was relative to where the training ran, most often a folder above the adapter.
    places = [folder.absolute() / name, *(above / name for above in folder.absolute().parents[:3])]
    found = next((place for place in (local_path(name), *places) if _holds_a_model(place)), None)
    if found or _HUB_ID.fullmatch(name):
        revision = None if found else config.get("revision")
        return SourceSettings(source=str(found or name), revision=revision)
    return None


def _holds_a_model(place: Path) -> bool:
    return (place / "config.json").is_file()


def hub_source(settings: SourceSettings, *, to_run: bool = False) -> SourceSettings | None:
    """Return what must be downloaded for this source: itself, or an adapter's base."""
    if (kind := source_kind(settings.source)) != "folder" or local_gguf(settings):
        return settings if kind == "hub" else None
    folder, tokenizer = model_folders(local_path(settings.source), settings.subfolder)
    saved = " ".join(adapter_config(folder).get("modules_to_save") or ())
    is_whole = re.search(INPUT_MODULE, saved) and has_vocabulary(names_in(tokenizer))
    base = None if is_whole and settings.table == "input" and not to_run else base_of(folder)
    if base is None or source_kind(base.source) != "hub":
        return None
    return base.model_copy(update={"table": settings.table})


def local_files(settings: SourceSettings, *, to_run: bool = False) -> list[Path]:
    """List the user's files that reading this source depends on, or running its model."""
    path, kind, tokens = (
        local_path(settings.source),
        source_kind(settings.source),
        token_source(settings),
    )
    described = NEEDED_TO_RUN if to_run else DESCRIPTION_FILE
    files = local_gguf(settings)
    if kind == "folder" and not files:
        folder, tokenizer = model_folders(path, settings.subfolder)
        names = names_in(folder)
        weights = {*filter(WEIGHTS_FILE.fullmatch, names), *weight_files(names)}
        files = [*_described(folder, described), *(folder / name for name in weights)]
        files += _described(tokenizer, described)
        files += [path / name for name in companions_in(path)] if to_run else []
        if {*ADAPTER_WEIGHTS} & weights and (base := base_of(folder)):
            files += local_files(base, to_run=to_run)
    elif kind == "checkpoint":
        files = [*checkpoint_parts(path), *_described(path.parent, described)]
    elif kind in ("numpy", "vectors"):
        files = [path]
    if tokens:
        files += _described(tokens, described) if tokens.is_dir() else [tokens]
    return sorted({*files})


def checkpoint_parts(path: Path) -> list[Path]:
    """Each of Meta's numbered files holds a slice of the table, so one stands for all."""
    if not PARALLEL_SHARD.fullmatch(path.name):
        return [path]
    return sorted(file for file in path.parent.iterdir() if PARALLEL_SHARD.fullmatch(file.name))


def _described(folder: Path, wanted: re.Pattern[str]) -> list[Path]:
    files = [file for file in folder.iterdir() if wanted.fullmatch(file.name) and file.is_file()]
    # A tokenizer.json repeats the merges.
    is_spare = wanted is DESCRIPTION_FILE and folder / "tokenizer.json" in files
    return [file for file in files if not (is_spare and file.name == "merges.txt")]
