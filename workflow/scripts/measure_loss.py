from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.io.tables import provenance
from conceptatlas.tasks.run import measure_loss
from conceptatlas.tasks.terms import loss_headline
from job import Job


def main(job: Job) -> None:
    text = corpus_table("text", job.settings["files"], job.settings["max_sentences"])
    patches, notice = job.tables("patches"), provenance(text)["notice"]
    loss = measure_loss(job.model_folder(), job.clustered(), text, patches, job.settings)
    job.write(loss=loss)
    headline = loss_headline(loss.to_pylist(), job.reads_all("model")[0].parent.name, notice)
    job.findings.append(f"{job.wildcards['task_study']}: {headline}")
    if notice:
        job.demonstrates = "tasks"
