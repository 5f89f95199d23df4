from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.neighbours import save_neighbours
from conceptatlas.search.ranking import unit_rows
from job import Job


def main(job: Job) -> None:
    backend = choose_backend(job.backend)
    model = open_embeddings(job.reads("vectors"), job.reads("tokens"))
    unit = unit_rows(model.vectors, model.kept_ids)
    others = job.settings["k"][0] - 1
    found = nearest_neighbours(unit, others, backend=backend, threads=job.threads)
    save_neighbours(found, job.writes("neighbours"))
