from conceptatlas.editing.apply import fitting_patch
from conceptatlas.tables import read_table
from conceptatlas.tasks.settings import TrainingSettings
from conceptatlas.tasks.tagger import Tagger
from job import Job


def main(job: Job) -> None:
    settings, sentences = job.settings, read_table(job.reads("sentences"))
    training, seed = TrainingSettings.parse(settings["training"]), settings["seed"]
    tagger, patch = Tagger(job.model_folder(settings["source"]), sentences, training, seed), None
    for patches in map(read_table, job.reads_all("patches")):
        patch = fitting_patch(tagger.model, patches, settings["variant"]["arm"], seed)
    checkpoints = job.writes("weights").with_name("checkpoints")
    tagger.tune(patch, checkpoints)
    tagger.save(job.writes("weights"), checkpoints)
