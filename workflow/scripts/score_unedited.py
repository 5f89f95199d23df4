import numpy as np

from conceptatlas.debias.runner import BiasRunner, with_columns
from conceptatlas.debias.settings import ScoringSettings
from conceptatlas.debias.stored_runs import with_run_provenance
from conceptatlas.editing.settings import UNEDITED
from conceptatlas.io.files import written_whole
from conceptatlas.lm.device import hardware
from job import Job


def main(job: Job) -> None:
    items = job.table("bias_items")
    scoring = ScoringSettings.parse(job.settings["scoring"])
    answers, states = BiasRunner(job.model_folder(), items, scoring).answer()
    answers = with_columns(answers, arm=UNEDITED, seed=0)
    answers = with_run_provenance(answers, [items], job.settings, variant={}, hardware=hardware())
    job.write(answers=answers)
    with written_whole(job.writes("states")) as stream:
        np.save(stream, states)
