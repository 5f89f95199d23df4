import numpy as np

from conceptatlas.debias.run import score_unedited
from conceptatlas.io.files import written_whole
from job import Job


def main(job: Job) -> None:
    answers, states = score_unedited(job.model_folder(), job.table("bias_items"), job.settings)
    job.write(answers=answers)
    with written_whole(job.writes("states")) as stream:
        np.save(stream, states)
