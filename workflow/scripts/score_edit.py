import numpy as np

from conceptatlas.editing.patches import Patches
from conceptatlas.embeddings.pretrained import hardware
from conceptatlas.tables import read_table, write_table
from conceptatlas.tasks.bias_runs import Examinee
from conceptatlas.tasks.settings import ScoringSettings
from conceptatlas.tasks.stored_runs import signed_run
from job import Job


def main(job: Job) -> None:
    settings, items = job.settings, read_table(job.reads("bias_items"))
    scoring, patches = ScoringSettings.parse(settings["scoring"]), read_table(job.reads("patches"))
    model = Examinee(job.model_folder(settings["source"]), items, scoring)
    states = np.load(job.reads("states"))
    answers = model.answer_edited(Patches(patches), states, settings["tied_output"])
    answers = signed_run(answers, [items], settings, variant=settings["edit"], hardware=hardware())
    write_table(answers, job.writes("answers"))
