from conceptatlas.io.tables import provenance, with_provenance
from conceptatlas.tasks.scores import run_table, score_table
from job import Job


def main(job: Job) -> None:
    benchmarks, predictions = job.tables("examples"), job.tables("runs")
    data = {
        f"{facts['task']} {split}": cited
        for facts in map(provenance, benchmarks)
        for split, cited in facts["data"].items()
    }
    tuning = provenance(predictions[0]) if predictions else {}
    facts = {key: tuning[key] for key in tuning.keys() & {"model", "hardware", "packages"}}
    facts |= {"data": data, "settings": job.settings}
    runs = run_table(benchmarks, predictions)
    scores = score_table(runs)
    job.write(runs=with_provenance(runs, **facts), scores=with_provenance(scores, **facts))
    job.findings.extend(
        f"{job.wildcards['task_study']}: {row['arm']} scores {row['value']:.3f} on {row['task']}"
        f"{' (a slice)' * row['is_slice']}, a change of {row['change']:+.3f}."
        for row in scores.to_pylist()
        if row["metric"] == "score" and row["change"] is not None
    )
