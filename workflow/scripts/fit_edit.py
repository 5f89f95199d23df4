from conceptatlas.debias.edit_settings import FitSettings
from conceptatlas.debias.term_edit import TermEdit
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    settings, model = FitSettings.parse(job.settings["study"]), Model.as_trained(job.model_folder())
    edit = TermEdit(model, settings, job.table("tokens"))
    edit.prepare(model)
    job.write(patches=edit.patches(model, job.wildcards["method"], job.model_facts()))
