from pathlib import Path

from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.io.tables import provenance
from conceptatlas.layers.answers import current_answers
from conceptatlas.layers.concepts import derived
from conceptatlas.layers.labelled import label_table
from conceptatlas.layers.purity import alignment_headline
from conceptatlas.layers.run import explain, follow_communities
from conceptatlas.layers.settings import PuritySettings
from job import Job


def main(job: Job) -> None:
    concepts, occurrences, extracted = job.tables("concepts", "occurrences", "vectors")
    members, *edited_members = job.tables("members")
    liwc_file = job.settings["liwc"] and Path(job.settings["liwc"]).expanduser()
    liwc = read_liwc(liwc_file) if liwc_file else None
    settings = PuritySettings.parse(job.settings["purity"])
    explained = explain(concepts, members, occurrences, job.table("wordnet"), liwc, settings)
    job.write(**explained)

    edited = zip(edited_members, job.tables("patches"), strict=True)
    edits = dict(zip(job.settings["edits"], edited, strict=True))
    partitions, token_ids = job.clustered().partitions, extracted["token_id"].to_numpy()
    job.write(communities=follow_communities(partitions, token_ids, members, edits))

    answers = current_answers([path for path in job.reads_all("sources") if path != liwc_file])
    job.write(labels=derived(label_table(concepts, answers), concepts))
    job.findings.append(alignment_headline(explained["alignment"], job.wildcards["study"]))
    if provenance(explained["alignment"])["notice"]:
        job.demonstrates = "layers"
