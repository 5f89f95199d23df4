from pathlib import Path

from conceptatlas.embeddings.hub import download_whole
from conceptatlas.files import write_whole
from job import Job


def main(job: Job) -> None:
    model, store, revision = (job.settings[key] for key in ("model", "store", "revision"))
    folder = download_whole(model, Path(store), revision=revision)
    write_whole(job.writes("location"), folder.as_posix().encode())
