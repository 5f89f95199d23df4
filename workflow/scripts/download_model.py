from pathlib import Path

from conceptatlas.embeddings.hub import download
from job import Job


def main(job: Job) -> None:
    source, store, revision, tensor = (
        job.settings[key] for key in ("source", "store", "revision", "tensor")
    )
    download(source, Path(store), revision=revision, tensor=tensor).save(job.writes("download"))
