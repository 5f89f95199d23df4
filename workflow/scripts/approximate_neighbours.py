from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.neighbours import save_neighbours
from conceptatlas.search.ranking import unit_rows
from job import Job


def main(job: Job) -> None:
    model = job.embeddings()
    unit = unit_rows(model.vectors, model.kept_ids)
    others, probes = job.settings["k"][0] - 1, job.settings["probes"]
    found, approximation = approximate_neighbours(unit, others, probes, threads=job.threads)
    save_neighbours(found, job.writes("neighbours"), approximation)
