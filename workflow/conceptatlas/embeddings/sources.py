"""Telling a hub id from a folder or a file, without opening any of them."""

import re
from pathlib import Path
from typing import Literal

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import SourceSettings

SourceKind = Literal["hub", "folder", "numpy", "vectors"]

HUB_STORE = "resources/hub"  # within a project
VOCABULARY_FILE = re.compile(r"tokenizer\.json|vocab\.(txt|json)|[^/]+\.(model|tiktoken)")
# Every file that the tokenizer readers and the table finder consult.
DESCRIPTION_FILE = re.compile(
    rf"{VOCABULARY_FILE.pattern}|(config|tokenizer_config|special_tokens_map|added_tokens)\.json"
)
NEEDED_TO_RUN = re.compile(
    rf"{DESCRIPTION_FILE.pattern}|merges\.txt|chat_template\.jinja|generation_config\.json"
)
WEIGHTS_FILE = re.compile(r"[^/]+\.(safetensors|bin)(\.index\.json)?")

_HUB_ID = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_KNOWN_SUFFIXES = re.compile(
    r"(\.(txt|vec|bin|w2v|csv|tsv|npy|npz|gz|bz2|xz|zip))+$", re.IGNORECASE
)
_OPTIONS: dict[SourceKind, tuple[str, set[str]]] = {
    "hub": ("a Hugging Face model", {"revision", "tensor", "tokens", "token_style"}),
    "folder": ("a model folder", {"tensor", "tokens", "token_style"}),
    "numpy": ("a NumPy file", {"tensor", "tokens", "token_style"}),
    "vectors": ("a vector file", {"token_style"}),
}


def local_path(source: str) -> Path:
    return Path(source).expanduser()


def source_kind(source: str) -> SourceKind:
    """Classify ``source``. A local path wins over a hub id of the same spelling."""
    path = local_path(source)
    if path.is_dir():
        return "folder"
    if path.is_file():
        return "numpy" if path.suffix.lower() in (".npy", ".npz") else "vectors"
    if _HUB_ID.fullmatch(source) and not _KNOWN_SUFFIXES.search(source):
        return "hub"
    if "://" in source:
        raise ConceptAtlasError(
            f"'{source}' is a web address. Give a Hugging Face id such as "
            "'albert/albert-base-v2', or download the file and give its path."
        )
    raise ConceptAtlasError(
        f"'{source}' is no file or folder (looked for {path.absolute()}) and no Hugging Face id. "
        "Check the spelling."
    )


def checked_kind(settings: SourceSettings) -> SourceKind:
    """Classify the source, and refuse an option that it would ignore or a missing token list."""
    kind = source_kind(settings.source)
    description, allowed = _OPTIONS[kind]
    for option in ("revision", "tensor", "tokens", "token_style"):
        if getattr(settings, option) is not None and option not in allowed:
            raise ConceptAtlasError(
                f"'{settings.source}' is {description}, which takes no '{option}'. Remove it."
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
    """Return the ``tokens`` setting, or else the list that lies beside a NumPy file."""
    if settings.tokens:
        return local_path(settings.tokens)
    if source_kind(settings.source) != "numpy":
        return None
    beside = (local_path(settings.source).with_suffix(f".tokens.{end}") for end in ("json", "txt"))
    return next((path for path in beside if path.is_file()), None)


def local_files(settings: SourceSettings, *, to_run: bool = False) -> list[Path]:
    """List the user's files that reading this source depends on, or running its model."""
    files, described = [], NEEDED_TO_RUN if to_run else DESCRIPTION_FILE
    for path in (local_path(settings.source), token_source(settings)):
        if path is not None and path.is_dir():
            files += [
                file
                for file in sorted(path.iterdir())
                if file.is_file()
                and (described.fullmatch(file.name) or WEIGHTS_FILE.fullmatch(file.name))
            ]
        elif path is not None and path.is_file():
            files.append(path)
    return files
