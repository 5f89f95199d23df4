from conceptatlas.communities.graphml import write_tree
from conceptatlas.communities.tree import Hierarchy
from job import Job


def main(job: Job) -> None:
    hierarchy = Hierarchy(*job.tables("hierarchy"))
    write_tree(hierarchy, job.table("tokens"), job.writes("graphml"))
