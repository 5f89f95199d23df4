from conceptatlas.explorer.run import tasks_entry
from conceptatlas.tasks.run import score
from conceptatlas.tasks.terms import benchmark_findings
from job import Job


def main(job: Job) -> None:
    name = job.wildcards["task_study"]
    runs, scores = score(job.tables("examples"), job.tables("runs"), job.settings["scores"])
    job.write(runs=runs, scores=scores)
    job.publish(tasks_entry(name, scores, job.table("loss")))
    job.findings.extend(f"{name}: {line}" for line in benchmark_findings(scores.to_pylist()))
