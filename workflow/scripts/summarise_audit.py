from conceptatlas.auditing.result import summarise
from conceptatlas.explorer.run import audit_entry
from job import Job

_FURTHER_SETS = 3


def main(job: Job) -> None:
    name, screened = job.wildcards["audit"], job.tables("screened_communities", "screened_tokens")
    audit = summarise(job.tables("swaps", "screened_swaps"), *screened)
    job.write(**vars(audit))
    job.publish(audit_entry(name, job.settings["model"], audit))
    first, *others = audit.summary.to_pylist()
    found = [
        *audit.lines(first),
        *audit.discoveries[:2],
        *map(audit.finding, others[:_FURTHER_SETS]),
    ]
    job.findings.extend(f"{name}: {line}" for line in dict.fromkeys(found))
