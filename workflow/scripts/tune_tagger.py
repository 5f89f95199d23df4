from conceptatlas.debias.run import tune_tagger
from job import Job


def main(job: Job) -> None:
    sentences, patches = job.table("sentences"), job.table("patches")
    tune_tagger(job.model_folder(), sentences, patches, job.settings, job.writes("weights"))
