from pathlib import Path

from conceptatlas.embeddings.hub import download_whole
from conceptatlas.io.files import write_whole
from job import Job


def main(job: Job) -> None:
    source, store, revision = (job.settings[key] for key in ("source", "store", "revision"))
    folder = download_whole(source, Path(store), revision=revision)
    write_whole(job.writes("location"), folder.as_posix().encode())
