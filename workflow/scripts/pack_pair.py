from conceptatlas.communities.tree import open_hierarchy
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.pair_data import pair_data
from job import Job


def main(job: Job) -> None:
    files = (job.reads_all(f"{side}_hierarchy") for side in ("first", "second"))
    sides = [Partitions.of(open_hierarchy(*paths)) for paths in files]
    names = job.tables("names")
    caseless = job.table("caseless")
    data = pair_data(caseless if len(caseless) else job.table("tokens"), sides, names)
    write_data(data | {"isCaseless": len(caseless) > 0}, job.writes("data"))
