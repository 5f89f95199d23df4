"""A model as the two TSV files that TensorFlow's Embedding Projector loads."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.io.files import written_whole
from conceptatlas.io.text import printable, without_formula


def write_projector_files(
    model: ClusteredEmbeddings, names: pa.Table, vectors: Path, metadata: Path
) -> None:
    partitions = model.partitions
    with written_whole(vectors) as stream:
        for _, block in row_blocks(model.embeddings.vectors, partitions.token_ids):
            np.savetxt(stream, block, "%.9g", "\t")
    # The Projector splits at tabs and knows no quoting, so control characters are spelt out.
    columns = {
        "token": [_field(model.words.shown(row)) for row in range(len(partitions.token_ids))],
        "token_id": list(map(str, partitions.token_ids)),
    }
    paths, titles = (names[column].to_pylist() for column in ("community", "name"))
    for k, level in zip(partitions.ks, partitions.levels, strict=True):
        columns[f"community_k{k}"] = [
            _field(f"{paths[community]} {titles[community]}") for community in level
        ]
    with written_whole(metadata) as stream:
        for row in (columns, *zip(*columns.values(), strict=True)):
            stream.write(("\t".join(row) + "\n").encode())


def _field(text: str) -> str:
    shown = printable(text)
    # A spreadsheet would take a leading quote as the start of a quoted cell.
    return f"'{shown}" if shown.startswith('"') else without_formula(shown)
