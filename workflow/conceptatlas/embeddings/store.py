"""Where downloaded models lie on disk.

The store holds ``OWNER--NAME/pins/REVISION``, the commit that a revision stood for when it was
first fetched, and ``OWNER--NAME/COMMIT/``, the files. Once both exist, no request is made.
"""

from pathlib import Path
from urllib.parse import quote

from conceptatlas.embeddings.settings import SourceSettings

# A record's number rises when more files are fetched, so that an earlier download gets them too.
WHOLE_RECORD = "whole-2.record"


def default_store() -> Path:
    """Return the store for downloads made outside a workflow; it follows ``HF_HOME``."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE) / "conceptatlas"


def downloaded_whole(source: SourceSettings, store: Path) -> Path | None:
    home, _, pinned = places(source, store)
    if not (record := home / pinned / WHOLE_RECORD).is_file():
        return None
    names = record.read_text(encoding="utf-8").splitlines()
    return record.parent if all((record.parent / name).is_file() for name in names) else None


def places(source: SourceSettings, store: Path) -> tuple[Path, Path, str]:
    """Return the model's folder, the revision's pin, and what that pin names."""
    revision, part = source.revision or "main", source.subfolder or source.gguf_file
    home = store / (source.source.replace("/", "--") + (f"@{quote(part, safe='')}" if part else ""))
    pin = home / "pins" / quote(revision, safe="").replace(".", "%2E")
    return home, pin, pin.read_text().strip() if pin.is_file() else revision
