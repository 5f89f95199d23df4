from conceptatlas.communities.graphml import write_tree
from conceptatlas.communities.tree import Hierarchy
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    hierarchy = Hierarchy(read_table(job.reads("communities")), read_table(job.reads("tree")))
    write_tree(hierarchy, read_table(job.reads("tokens")), job.writes("graphml"))
