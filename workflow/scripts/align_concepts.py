from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.purity import align_concepts
from conceptatlas.layers.settings import PuritySettings
from conceptatlas.layers.tagsets import all_tagsets
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    settings = PuritySettings.parse(job.settings)
    wordnet = next(map(read_table, job.reads_all("wordnet")), None)
    liwc = next(map(read_liwc, job.reads_all("liwc")), None)
    tagsets = all_tagsets(read_table(job.reads("occurrences")), wordnet, liwc)
    concepts, members = (read_table(job.reads(name)) for name in ("concepts", "members"))
    for name, table in align_concepts(concepts, members, tagsets, settings).items():
        write_table(derived(table, concepts, **settings.plain()), job.writes(name))
