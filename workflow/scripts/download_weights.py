from pathlib import Path

from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.io.files import write_whole
from job import Job


def main(job: Job) -> None:
    def check(folder: Path) -> None:
        from conceptatlas.lm.abilities import check_uses

        check_uses(folder, job.uses)

    settings = dict(job.settings)
    store = Path(settings.pop("store"))
    folder = download_whole(SourceSettings.parse(settings), store, check)
    write_whole(job.writes("location"), folder.as_posix().encode())
