from conceptatlas.debias.tagger import Tagger
from conceptatlas.editing.apply import fitting_patch
from conceptatlas.lm.settings import TrainingSettings
from job import Job


def main(job: Job) -> None:
    settings, sentences = job.settings, job.table("sentences")
    training, seed = TrainingSettings.parse(settings["training"]), settings["seed"]
    tagger, patch = Tagger(job.model_folder(), sentences, training, seed), None
    for patches in job.tables("patches"):
        patch = fitting_patch(tagger.model, patches, settings["variant"]["arm"], seed)
    checkpoints = job.writes("weights").with_name("checkpoints")
    tagger.tune(patch, checkpoints)
    tagger.save(job.writes("weights"), checkpoints)
