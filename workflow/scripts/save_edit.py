from conceptatlas.editing.saving import save_edit
from conceptatlas.io.tables import provenance
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    tokens, scores, patches = job.tables("tokens", "scores", "patches")
    model = Model.as_stored(job.model_folder(), provenance(scores)["loaded_head"])
    save_edit(model, tokens, scores, patches, target=job.fills(job.writes("record").parent))
