from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.table import save_embeddings
from job import Job


def main(job: Job) -> None:
    contents = job.contents(SourceSettings.parse(job.settings["source"]))
    embeddings = contents.embeddings(
        keep_special=job.settings["keep_special"], restrict_to=job.table("restrict_to")
    )
    save_embeddings(embeddings, job.writes("vectors"), job.writes("tokens"))
    rows, width = embeddings.vectors.shape
    job.write_json("counts", {"rows": rows, "width": width, "tokens": len(embeddings.kept_ids)})
