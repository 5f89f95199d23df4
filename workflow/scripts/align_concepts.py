from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.purity import align_concepts, alignment_headline
from conceptatlas.layers.settings import PuritySettings
from conceptatlas.layers.tagsets import all_tagsets
from job import Job


def main(job: Job) -> None:
    settings = PuritySettings.parse(job.settings)
    wordnet = job.table("wordnet")
    liwc = next(map(read_liwc, job.reads_all("liwc")), None)
    tagsets = all_tagsets(job.table("occurrences"), wordnet, liwc)
    concepts, members = job.tables("concepts", "members")
    found = align_concepts(concepts, members, tagsets, settings)
    found = {name: derived(table, concepts, **settings.plain()) for name, table in found.items()}
    job.write(**found)
    job.findings.append(alignment_headline(found["alignment"], job.wildcards["study"]))
