from pathlib import Path

from conceptatlas.datasets.documents import read_documents
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import hub_source, output_side
from conceptatlas.health.reading import generating_tokens, own_output, tokenizer_folder
from conceptatlas.health.suspects import find_suspects
from conceptatlas.health.usage import open_tokenizer
from job import Job


def main(job: Job) -> None:
    source, store = SourceSettings.parse(job.settings["source"]), Path(job.settings["store"])
    model, side, output = job.embeddings(), output_side(source), None
    # A download has found out already whether there is such a table.
    if side and (not (remote := hub_source(side)) or downloaded(remote, store)):
        output = own_output(model, lambda: job.contents(side.plain()))
    folder = tokenizer_folder(source, store)
    tokenizer = open_tokenizer(folder)
    texts = [text for path in job.reads_all("corpus") if tokenizer for text in read_documents(path)]
    job.write(suspects=find_suspects(model, output, tokenizer, texts, generating_tokens(folder)))
