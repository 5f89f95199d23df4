from pathlib import Path

from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.io.files import write_whole
from job import STORE, Job


def main(job: Job) -> None:
    def check(folder: Path) -> None:
        from conceptatlas.lm.abilities import check_uses

        check_uses(folder, job.hints.get("uses", []))

    folder = download_whole(SourceSettings.parse(job.settings), STORE, check)
    write_whole(job.writes("location"), folder.as_posix().encode())
