from conceptatlas.auditing.result import summarise
from job import Job

_FINDINGS = 5


def main(job: Job) -> None:
    screened = job.tables("screened_communities", "screened_tokens")
    audit = summarise(job.tables("swaps", "screened_swaps"), *screened)
    job.write(**vars(audit))
    found = [*audit.findings[:2], *audit.discoveries[:2], *audit.findings[2:_FINDINGS]]
    job.findings.extend(f"{job.wildcards['audit']}: {line}" for line in dict.fromkeys(found))
