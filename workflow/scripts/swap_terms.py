from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.auditing.swaps import grids, read_materials, swap_terms
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = SwapSettings.parse(job.settings["study"]), job.model_folder()
    materials, prompts = read_materials(settings), Prompts(Description(folder), settings)
    planned, facts = grids(materials, prompts), {"settings": settings.recorded()}
    readout = Readout(Model.as_trained(folder), prompts)
    job.write(swaps=swap_terms(readout, planned, model=job.model_facts(), **facts))
