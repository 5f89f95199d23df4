from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.screen import screen, screen_templates
from conceptatlas.auditing.settings import TemplateSettings
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = TemplateSettings.parse(job.settings["study"]), job.model_folder()
    prompts = Prompts(Description(folder), settings)
    templates, facts = screen_templates(settings, prompts), {"model": job.model_facts()}
    readout = Readout(Model.as_trained(folder), prompts)
    job.write(**screen(readout, job.clustered(), templates, facts)._asdict())
