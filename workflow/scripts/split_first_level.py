from conceptatlas.communities.fuzzy import load_graph, save_labels
from conceptatlas.communities.partition import split_first_level
from conceptatlas.communities.settings import HierarchySettings
from job import Job


def main(job: Job) -> None:
    settings = HierarchySettings.parse(job.settings)
    save_labels(split_first_level(load_graph(job.reads("graph")), settings), job.writes("labels"))
