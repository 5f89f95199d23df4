from dataclasses import fields

import pyarrow as pa

from conceptatlas.evaluation.result import Evaluation
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.layout import EPOCHS, NEIGHBOURS, lay_out
from conceptatlas.explorer.model_data import model_files
from conceptatlas.explorer.run import model_entry
from conceptatlas.io.files import written_folder
from conceptatlas.io.tables import with_provenance
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    model, neighbours = job.clustered(), load_neighbours(*job.reads_all("neighbours"))
    names = (field.name for field in fields(Evaluation) if field.name != "_model")
    evaluation = Evaluation(**{name: job.table(name) for name in names}, _model=lambda: model)

    embeddings = model.embeddings
    points = lay_out(embeddings.vectors, embeddings.kept_ids, neighbours)
    layout = pa.table({"token_id": embeddings.kept_ids, "x": points[:, 0], "y": points[:, 1]})
    settings = {"neighbours": min(NEIGHBOURS, neighbours.indices.shape[1]), "epochs": EPOCHS}
    job.write(map=with_provenance(layout, model=embeddings.provenance, settings=settings))

    tables = evaluation.suggested_names, evaluation.confidence, evaluation.core_precision
    page_data = job.writes("page_data")
    with written_folder(job.fills(page_data.parent), page_data.name) as draft:
        for name, content in model_files(
            model, evaluation._findings(), points, neighbours, *tables
        ):
            write_data(content, draft / f"{name}.js")

    entry = model_entry(job.wildcards["model"], evaluation)
    entry.summary["unmatched_words"] = job.reads("unmatched").read_bytes().count(b"\n") - 1
    job.publish(entry)
