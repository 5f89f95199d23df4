from conceptatlas.auditing.result import summarise
from job import Job

_FINDINGS = 3


def main(job: Job) -> None:
    screened = job.tables("screened_communities", "screened_tokens")
    audit = summarise(job.tables("swaps", "screened_swaps"), *screened)
    job.write(**vars(audit))
    found = audit.findings[:_FINDINGS] + audit.discoveries[:1]
    job.findings.extend(f"{job.wildcards['audit']}: {line}" for line in dict.fromkeys(found))
