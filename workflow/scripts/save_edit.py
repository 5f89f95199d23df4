from conceptatlas.debias.saving import save_edit
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    source, tables = job.model_folder(), job.tables("tokens", "scores", "patches")
    save_edit(Model.as_stored(source), source, *tables, target=job.writes("folder"))
