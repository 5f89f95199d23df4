from conceptatlas.editing.patches import Patches
from conceptatlas.evaluation.subject import Subject
from conceptatlas.layers.concepts import derived, labels_by_layer
from conceptatlas.layers.following import follow, with_changes
from conceptatlas.layers.vector_files import read_tokens
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    partitions = Subject.open(*job.reads_all("model")).partitions
    token_ids = read_tokens(job.reads_all("vectors")[0])["token_id"].to_numpy()
    unedited, *others = map(read_table, job.reads_all("members"))
    patches = (Patches(read_table(path)).of("edit", 0) for path in job.reads_all("patches"))
    edited = [
        follow(partitions, token_ids, labels_by_layer(members), name, patch.token_ids)
        for name, members, patch in zip(job.settings["edits"], others, patches, strict=True)
    ]
    table = with_changes(follow(partitions, token_ids, labels_by_layer(unedited)), edited)
    hierarchy = partitions.hierarchy.provenance["settings"]
    write_table(derived(table, unedited, hierarchy=hierarchy), job.writes("communities"))
