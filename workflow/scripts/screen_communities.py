from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.screen import screen, screen_templates
from conceptatlas.auditing.settings import TemplateSettings
from conceptatlas.evaluation.confidence import measured_core
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = TemplateSettings.parse(job.settings["study"]), job.model_folder()
    prompts = Prompts(Description(folder), settings)
    templates, facts = screen_templates(settings, prompts), {"model": job.model_facts()}
    model, confidence = job.clustered(), job.table("confidence")
    core = None if confidence is None else measured_core(model.partitions, confidence)
    readout = Readout(Model.as_trained(folder), prompts)
    job.write(**screen(readout, model, templates, facts, core)._asdict())
