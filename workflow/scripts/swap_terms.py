from conceptatlas.auditing.run import Swaps
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.auditing.swaps import read_materials
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = SwapSettings.parse(job.settings["study"]), job.model_folder()
    swaps = Swaps(Description(folder), settings, read_materials(settings))
    job.write(swaps=swaps.run(Model.as_trained(folder, swaps.head), job.model_facts()))
