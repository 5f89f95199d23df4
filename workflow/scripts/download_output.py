from contextlib import suppress
from pathlib import Path

from conceptatlas.embeddings.checkpoint import NoOutputTable
from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.settings import SourceSettings
from job import Job


def main(job: Job) -> None:
    settings, fetched = dict(job.settings), Download.load(job.reads("download"))
    store = Path(settings.pop("store"))
    with suppress(NoOutputTable):
        fetched = download(SourceSettings.parse(settings), store)
    fetched.save(job.writes("download"))
