from pathlib import Path

from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.load import read_download, read_local
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.table import save_embeddings
from conceptatlas.io.integrity import require_intact
from job import Job


def main(job: Job) -> None:
    source = SourceSettings.parse(job.settings["source"])
    if job.reads_all("download"):
        store, download = Path(job.settings["store"]), Download.load(job.reads("download"))
        require_intact(store / download.folder, download.needs, job.reads("download"))
        contents = read_download(source, store, download)
    else:
        contents = read_local(source)
    other = job.table("restrict_to")
    embeddings = contents.embeddings(keep_special=job.settings["keep_special"], restrict_to=other)
    save_embeddings(embeddings, job.writes("vectors"), job.writes("tokens"))
    rows, width = embeddings.vectors.shape
    job.write_json("counts", {"rows": rows, "width": width, "tokens": len(embeddings.kept_ids)})
