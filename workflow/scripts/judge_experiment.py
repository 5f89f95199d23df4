from conceptatlas.debias.run import judge
from conceptatlas.explorer.run import experiment_entry
from conceptatlas.io.files import write_whole
from job import Job


def main(job: Job) -> None:
    name, chosen = job.wildcards["experiment"], job.table("chosen")
    judged = judge(
        job.settings["outcome"],
        vectors=job.embeddings().vectors,
        chosen=chosen,
        patches=job.tables("patches"),
        items=job.table("bias_items"),
        answers=job.tables("answers"),
        sentences=job.tables("sentences"),
        tags=job.tables("tags"),
    )
    job.write(scores=judged.scores, answered=judged.answered, verdicts=judged.verdicts)
    write_whole(job.writes("text"), judged.text.encode())
    job.publish(experiment_entry(name, judged.scores, judged.verdicts, chosen))
    job.findings.append(f"{name}: {judged.headline}")
    if any(judged.verdicts["is_demo"].to_pylist()):
        job.demonstrates = "debias"
