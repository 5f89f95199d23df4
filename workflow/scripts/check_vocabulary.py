from pathlib import Path
from typing import TYPE_CHECKING

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.documents import read_documents
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import can_run, hub_source, local_path, output_side
from conceptatlas.embeddings.store import downloaded_whole
from conceptatlas.health.reading import generation_in_folder, tokenizer_folder, untied_output
from conceptatlas.health.result import Health, write_suspects
from conceptatlas.health.run import Vocabulary, check
from conceptatlas.health.size_limit import refuse_large
from conceptatlas.health.usage import open_tokenizer
from conceptatlas.io.integrity import is_for_running, require_intact
from job import STORE, Job

if TYPE_CHECKING:
    from conceptatlas.lm.model import Model


def main(job: Job) -> None:
    source = SourceSettings.parse(job.settings["source"])
    embeddings, output = job.embeddings(), None
    # A download has found out already whether there is an output table.
    side = output_side(source)
    remote = side and hub_source(side)
    if side and (not remote or downloaded(remote, STORE)):
        output = untied_output(embeddings, lambda: job.contents(side))
    folder = tokenizer_folder(source, STORE)
    vocabulary = Vocabulary(
        embeddings, output, open_tokenizer(folder), generation_in_folder(folder)
    )
    # The corpus is set for all models, and a file of vectors has no tokenizer to count it with.
    corpus_files = job.settings["corpus"] if vocabulary.tokenizer else []
    corpus = [text for path in corpus_files for text in read_documents(Path(path))]
    whole = _whole_model(job, source) if job.settings["asks_model"] else None

    def load_model() -> "Model":
        if whole is None:
            raise ConceptAtlasError("'verify: true' under health asks the model")
        if job.settings["verify"] == "auto":
            refuse_large(source, STORE)
        from conceptatlas.health.verification import can_verify
        from conceptatlas.lm.model import Description, Model

        can_verify(Description(whole))
        return Model.as_trained(whole)

    may_ask = can_run(source) and job.settings["verify"] is not False
    health = Health(check(vocabulary, corpus, load_model if may_ask else None))
    job.write(tokens=health.tokens)
    write_suspects(health.tokens, job.writes("csv"))
    if any(health.tokens["broken"].to_pylist()):
        job.findings.extend(f"{job.wildcards['model']}: {line}" for line in health.findings[:2])


def _whole_model(job: Job, source: SourceSettings) -> Path | None:
    """Return the model's folder, unless it was too large to be downloaded."""
    local = local_path(source.source) / (source.subfolder or "")
    if not (remote := hub_source(source, to_run=True)):
        return local
    if not (folder := downloaded_whole(remote, STORE)):
        return None
    record, *_ = job.reads_all("weights") + job.reads_all("download")
    require_intact(folder, is_for_running, record)
    return local if local.is_dir() else folder
