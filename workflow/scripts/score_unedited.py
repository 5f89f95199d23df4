import numpy as np

from conceptatlas.editing.settings import UNEDITED
from conceptatlas.embeddings.pretrained import hardware
from conceptatlas.files import written_whole
from conceptatlas.tables import read_table, write_table
from conceptatlas.tasks.bias_runs import Examinee, with_columns
from conceptatlas.tasks.settings import ScoringSettings
from conceptatlas.tasks.stored_runs import signed_run
from job import Job


def main(job: Job) -> None:
    items, scoring = (
        read_table(job.reads("bias_items")),
        ScoringSettings.parse(job.settings["scoring"]),
    )
    answers, states = Examinee(job.model_folder(job.settings["source"]), items, scoring).answer()
    answers = with_columns(answers, arm=UNEDITED, seed=0)
    answers = signed_run(answers, [items], job.settings, variant={}, hardware=hardware())
    write_table(answers, job.writes("answers"))
    with written_whole(job.writes("states")) as stream:
        np.save(stream, states)
