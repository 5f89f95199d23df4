from conceptatlas.auditing.run import Screen
from conceptatlas.auditing.settings import TemplateSettings
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    folder = job.model_folder()
    screen = Screen(Description(folder), TemplateSettings.parse(job.settings["study"]))
    model, confidence = Model.as_trained(folder, screen.head), job.table("confidence")
    job.write(**screen.run(model, job.model_facts(), job.clustered(), confidence)._asdict())
