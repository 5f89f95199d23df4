from conceptatlas.tables import provenance, read_table, with_provenance, write_table
from conceptatlas.tasks.suite.scores import run_table, score_table
from job import Job


def main(job: Job) -> None:
    benchmarks, predictions = ([*map(read_table, job.reads_all(at))] for at in ("examples", "runs"))
    data = {
        f"{facts['task']} {split}": cited
        for facts in map(provenance, benchmarks)
        for split, cited in facts["data"].items()
    }
    tuning = provenance(predictions[0]) if predictions else {}
    facts = {key: tuning[key] for key in tuning.keys() & {"model", "hardware", "packages"}}
    runs = run_table(benchmarks, predictions)
    for name, table in (("runs", runs), ("scores", score_table(runs))):
        write_table(
            with_provenance(table, **facts, data=data, settings=job.settings), job.writes(name)
        )
