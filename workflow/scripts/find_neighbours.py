from conceptatlas.communities.run import find_neighbours
from conceptatlas.search.neighbours import save_neighbours
from conceptatlas.search.settings import SearchSettings
from job import Job


def main(job: Job) -> None:
    shard, shards = map(int, (job.wildcards.get("shard") or "-1-of-1")[1:].split("-of-"))
    search = SearchSettings.parse(job.settings["search"] | job.hints | {"shards": shards})
    found = find_neighbours(job.embeddings(), job.settings["k"], search, job.threads, shard - 1)
    save_neighbours(found.neighbours, job.writes("neighbours"), found.approximation)
