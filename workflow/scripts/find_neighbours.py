from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours, shard_rows
from conceptatlas.search.neighbours import save_neighbours
from conceptatlas.search.ranking import unit_rows
from job import Job


def main(job: Job) -> None:
    shard, shards = map(int, (job.wildcards["shard"] or "-1-of-1")[1:].split("-of-"))
    backend = choose_backend(job.backend, turn=shard - 1)
    model = job.embeddings()
    unit = unit_rows(model.vectors, model.kept_ids)
    others, rows = job.settings["k"][0] - 1, shard_rows(len(unit), shard - 1, shards)
    found = nearest_neighbours(unit, others, rows=rows, backend=backend, threads=job.threads)
    save_neighbours(found, job.writes("neighbours"))
