from conceptatlas.debias.run import score_tuned
from job import Job


def main(job: Job) -> None:
    sentences, items = job.tables("sentences", "bias_items")
    tags, answers = score_tuned(
        job.model_folder(),
        job.reads("weights"),
        sentences,
        items,
        job.table("patches"),
        job.settings,
    )
    job.write(tags=tags, answers=answers)
