from conceptatlas.debias.edit_settings import FitSettings
from conceptatlas.debias.term_edit import TermEdit
from conceptatlas.lm.model import Model
from conceptatlas.tasks.edit_evidence import recorded_evidence
from job import Job


def main(job: Job) -> None:
    settings, model = FitSettings.parse(job.settings["study"]), Model.as_trained(job.model_folder())
    edit = TermEdit(model, settings, job.table("tokens"))
    recorded_evidence(job.evidence, edit)  # so that a mistake in it does not wait for the proof
    edit.prepare(model)
    job.write(patches=edit.patches(model, job.wildcards["method"], job.model_facts()))
