from conceptatlas.editing.apply import check_fit
from conceptatlas.editing.patches import Patches
from conceptatlas.tables import read_table
from conceptatlas.tasks.settings import TrainingSettings
from conceptatlas.tasks.tagger import Tagger
from job import Job


def main(job: Job) -> None:
    settings, sentences = job.settings, read_table(job.reads("sentences"))
    training, seed = TrainingSettings.parse(settings["training"]), settings["seed"]
    tagger, patch = Tagger(job.model_folder(settings["source"]), sentences, training, seed), None
    for patches in map(Patches, map(read_table, job.reads_all("patches"))):
        check_fit(tagger.model, patches)
        patch = patches.of(settings["variant"]["arm"], seed)
    checkpoints = job.writes("weights").with_name("checkpoints")
    tagger.tune(patch, checkpoints)
    tagger.save(job.writes("weights"), checkpoints)
