from pathlib import Path

from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.settings import SourceSettings
from job import Job


def main(job: Job) -> None:
    settings = dict(job.settings)
    store = Path(settings.pop("store"))
    download(SourceSettings.parse(settings), store).save(job.writes("download"))
