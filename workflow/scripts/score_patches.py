import numpy as np

from conceptatlas.debias.run import score_patches
from job import Job


def main(job: Job) -> None:
    items, patches = job.tables("bias_items", "patches")
    states = np.load(job.reads("states"))
    job.write(answers=score_patches(job.model_folder(), items, patches, states, job.settings))
