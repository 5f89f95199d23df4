"""An edit and its proof as one page, with the model before and after."""

from pathlib import Path

import pyarrow as pa

from conceptatlas.explorer.proof_data import proof_data
from conceptatlas.explorer.single_page import about_the_model, write_page
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable


def write_edit_page(
    tokens: pa.Table,
    scores: pa.Table,
    terms: pa.Table,
    groups: pa.Table,
    texts: pa.Table,
    *,
    path: Path,
) -> None:
    about = about_the_model(provenance(scores))
    content = proof_data(about["model"], tokens, scores, terms, groups) | about
    content["texts"] = [
        {column: cell and printable(cell) for column, cell in row.items()}
        for row in texts.to_pylist()
    ]
    write_page("edit", "proof_parts.js", content["sentences"], content, path)
