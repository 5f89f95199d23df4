import numpy as np

from conceptatlas.debias.runner import BiasRunner
from conceptatlas.debias.settings import ScoringSettings
from conceptatlas.debias.stored_runs import with_run_provenance
from conceptatlas.editing.patches import Patches
from conceptatlas.lm.device import hardware
from job import Job


def main(job: Job) -> None:
    settings, items = job.settings, job.table("bias_items")
    scoring, patches = ScoringSettings.parse(settings["scoring"]), job.table("patches")
    model = BiasRunner(job.model_folder(), items, scoring)
    states = np.load(job.reads("states"))
    answers = model.answer_edited(Patches(patches), states, settings["tied_output"])
    answers = with_run_provenance(
        answers, [items], settings, variant=settings["edit"], hardware=hardware()
    )
    job.write(answers=answers)
