from conceptatlas.editing.run import fit_tokens
from conceptatlas.editing.settings import Edit, MethodOptions
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    edit, options = Edit(*job.settings["edit"]), MethodOptions.parse(job.settings["options"])
    model = Model.as_trained(job.model_folder())
    job.write(patches=fit_tokens(model, job.clustered(), job.table("chosen"), edit, options))
