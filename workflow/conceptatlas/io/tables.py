"""Parquet tables that carry their format version and provenance."""

import json
import platform
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import written_whole

FORMAT_VERSION = 1
_METADATA_KEY = b"conceptatlas"
_RECORDED_PACKAGES = (
    "conceptatlas",
    "numpy",
    "pyarrow",
    "numba",
    "scipy",
    "sentencepiece",
    "faiss",
    "torch",
    "cdlib",
    "igraph",
    "leidenalg",
    "networkx",
    "transformers",
    "sklearn",
)


def with_provenance(table: pa.Table, **facts: Any) -> pa.Table:
    """Attach ``facts``, the format version and the versions of the packages in use."""
    packages = facts.get("packages", {}) | _loaded_versions()  # those of earlier steps, too
    record = {**facts, "format_version": FORMAT_VERSION, "packages": packages}
    return table.replace_schema_metadata({_METADATA_KEY: json.dumps(record, sort_keys=True)})


def provenance(table: pa.Table) -> dict[str, Any]:
    """Return what `with_provenance` attached, or an empty record."""
    return json.loads((table.schema.metadata or {}).get(_METADATA_KEY, "{}"))


def table_of(rows: Iterable[dict[str, Any]], schema: pa.Schema) -> pa.Table:
    """A figure that the data cannot tell, and so is NaN, becomes null."""
    known = [{key: value for key, value in row.items() if value == value} for row in rows]
    return pa.Table.from_pylist(known, schema)


def rows_of(table: pa.Table) -> list[list[Any]]:
    """Return the column names, then each row's values."""
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


def write_table(table: pa.Table, path: Path) -> None:
    with written_whole(path) as stream:
        pq.write_table(table, stream, compression="zstd")


def read_table(path: Path) -> pa.Table:
    try:
        with pq.ParquetFile(path) as file:
            table = file.read()
    except (OSError, pa.ArrowException) as error:
        raise ConceptAtlasError(
            f"{path} cannot be read ({error}). Delete it and run the workflow again."
        ) from error
    version = provenance(table).get("format_version")
    if version is None:
        raise ConceptAtlasError(
            f"{path} has no format version, so another program wrote it. "
            "Delete it and run the workflow again."
        )
    if version > FORMAT_VERSION:
        raise ConceptAtlasError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade conceptatlas."
        )
    return table


def _loaded_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in _RECORDED_PACKAGES:
        if version := getattr(sys.modules.get(name), "__version__", None):
            versions[name] = str(version)
    return versions
