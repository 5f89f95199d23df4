"""A place for Snakemake's and Hugging Face's caches, on a machine whose home is read-only."""

import os
from pathlib import Path
from tempfile import TemporaryFile


def unwritable_cache() -> Path | None:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache).close()
    except OSError:
        return cache
    return None


def environment_for(project: Path) -> dict[str, str]:
    """Return the environment in which to run the workflow."""
    if (cache := unwritable_cache()) is None:
        return dict(os.environ)
    # Models and the access token that are there can still be read.
    kept = {"HF_HOME": str(cache / "huggingface")} if (cache / "huggingface").is_dir() else {}
    return kept | dict(os.environ) | {"XDG_CACHE_HOME": str(project.absolute() / "resources/cache")}
