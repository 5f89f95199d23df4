from conceptatlas.lm.training import remove_checkpoints
from conceptatlas.tasks.run import tune
from job import Job


def main(job: Job) -> None:
    checkpoints = job.writes("predictions").with_suffix(".checkpoints")
    predictions = tune(
        job.model_folder(),
        job.table("examples"),
        job.settings,
        task=job.wildcards["bench"],
        arm=job.wildcards["arm"].replace("~", "/"),
        seed=int(job.wildcards["seed"]),
        clustered=job.clustered() if job.settings["k"] else None,
        patches=job.table("patches"),
        checkpoints=checkpoints,
        model_facts=job.model_facts(),
    )
    job.write(predictions=predictions)
    remove_checkpoints(checkpoints)
