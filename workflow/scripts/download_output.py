import logging
from contextlib import suppress

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.hub import download, download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import output_side
from conceptatlas.health.size_limit import refuse_large
from job import STORE, Job

logger = logging.getLogger("conceptatlas")


def main(job: Job) -> None:
    fetched = Download.load(job.reads("download"))
    if side := output_side(SourceSettings.parse(job.settings["source"])):
        with suppress(NoOutputTable):
            fetched = download(side, STORE)
    if job.settings["whole"]:
        _download_to_verify(SourceSettings.parse(job.settings["whole"]), job.settings["verify"])
    fetched.save(job.writes("download"))


def _download_to_verify(model: SourceSettings, verify: bool | str) -> None:
    """Unless the user insists, the check does without a model that is too large or cannot run."""
    if verify is True:
        download_whole(model, STORE)
        return
    try:
        refuse_large(model, STORE)
        download_whole(model, STORE)
    except ConceptAtlasError as error:
        logger.warning("%s is not asked about its suspects: %s", model.source, error)
