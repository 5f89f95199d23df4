from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.settings import SourceSettings
from job import STORE, Job


def main(job: Job) -> None:
    download(SourceSettings.parse(job.settings), STORE).save(job.writes("download"))
