"""By default, a model is asked about its suspects only if it is small enough to run anywhere."""

from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.hub import weights_size
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import hub_source, local_files
from conceptatlas.embeddings.store import downloaded_whole
from conceptatlas.health.settings import MOST_BYTES_TO_VERIFY, bytes_of_weights


def refuse_large(source: SourceSettings, store: Path) -> None:
    """The hub is asked for the size of what has not been downloaded into ``store``."""
    size = bytes_of_weights(local_files(source, to_run=True))
    if remote := hub_source(source, to_run=True):
        folder = downloaded_whole(remote, store)
        size += bytes_of_weights(folder.iterdir()) if folder else weights_size(remote)
    if size > MOST_BYTES_TO_VERIFY:
        raise ConceptAtlasError(f"its weights have {size / 1e9:.0f} GB. Set verify to run it")
