import pyarrow as pa

from conceptatlas.explorer.layout import EPOCHS, NEIGHBOURS, lay_out
from conceptatlas.io.tables import with_provenance, write_table
from conceptatlas.search.neighbours import load_neighbours
from job import Job


def main(job: Job) -> None:
    model = job.embeddings()
    neighbours = load_neighbours(*job.reads_all("neighbours"))
    x, y = lay_out(model.vectors, model.kept_ids, neighbours).T
    settings = {"neighbours": min(NEIGHBOURS, neighbours.indices.shape[1]), "epochs": EPOCHS}
    table = pa.table({"token_id": model.kept_ids, "x": x, "y": y})
    write_table(
        with_provenance(table, model=model.provenance, settings=settings), job.writes("map")
    )
