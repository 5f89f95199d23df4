from conceptatlas.editing.patches import Patches
from conceptatlas.layers.concepts import derived, labels_by_layer
from conceptatlas.layers.following import follow, with_changes
from conceptatlas.layers.vector_files import read_tokens
from job import Job


def main(job: Job) -> None:
    partitions = job.clustered().partitions
    token_ids = read_tokens(job.reads_all("vectors")[0])["token_id"].to_numpy()
    unedited, *others = job.tables("members")
    patches = (Patches(table).of("edit", 0) for table in job.tables("patches"))
    edited = [
        follow(partitions, token_ids, labels_by_layer(members), name, patch.token_ids)
        for name, members, patch in zip(job.settings["edits"], others, patches, strict=True)
    ]
    table = with_changes(follow(partitions, token_ids, labels_by_layer(unedited)), edited)
    hierarchy = partitions.hierarchy.provenance["settings"]
    job.write(communities=derived(table, unedited, hierarchy=hierarchy))
