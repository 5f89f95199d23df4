from conceptatlas.health.result import Health, concluded, write_suspects
from conceptatlas.health.suspects import unverified
from job import Job


def main(job: Job) -> None:
    suspects = job.table("suspects")
    if job.settings["could_run"] and job.reads("suspects").stem != "verified":
        suspects = unverified(suspects, "'verify: true' under health asks the model")
    health = Health(concluded(suspects))
    job.write(tokens=health.tokens)
    write_suspects(health.tokens, job.writes("csv"))
    shown = health.findings[:2] if any(health.tokens["broken"].to_pylist()) else []
    job.findings.extend(f"{job.wildcards['model']}: {line}" for line in shown)
