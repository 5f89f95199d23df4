from conceptatlas.editing.saving import save_edit
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    model, tables = Model.as_stored(job.model_folder()), job.tables("tokens", "scores", "patches")
    save_edit(model, *tables, target=job.fills(job.writes("record").parent))
