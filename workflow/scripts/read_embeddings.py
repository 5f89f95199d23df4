from pathlib import Path

from conceptatlas.embeddings.downloads import Download
from conceptatlas.embeddings.integrity import require_intact
from conceptatlas.embeddings.load import read_download, read_local
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.table import save_embeddings
from conceptatlas.tables import read_table
from job import Job


def main(job: Job) -> None:
    source = SourceSettings.parse(job.settings["source"])
    if "download" in job.input:
        store, download = Path(job.settings["store"]), Download.load(job.reads("download"))
        require_intact(store / download.folder, download.needs, job.reads("download"))
        contents = read_download(source, store, download)
    else:
        contents = read_local(source)
    other = read_table(job.reads("restrict_to")) if "restrict_to" in job.input else None
    embeddings = contents.embeddings(keep_special=job.settings["keep_special"], restrict_to=other)
    save_embeddings(embeddings, job.writes("vectors"), job.writes("tokens"))
    rows, width = embeddings.vectors.shape
    job.write_counts(rows=rows, width=width, tokens=len(embeddings.kept_ids))
