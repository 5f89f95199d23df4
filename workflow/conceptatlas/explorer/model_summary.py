"""The little that the overview needs of a model: counts, headline findings and provenance."""

from collections import Counter
from typing import Any

import pyarrow as pa

from conceptatlas.evaluation.clustered import ClusteredEmbeddings
from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.headlines import headlines
from conceptatlas.evaluation.overview import level_rows
from conceptatlas.io.tables import provenance


def model_summary(
    model: ClusteredEmbeddings, findings: Findings, agreement: pa.Table
) -> dict[str, Any]:
    header, *levels = level_rows(findings, agreement)
    reasons = model.embeddings.tokens["excluded"].drop_null().to_pylist()
    return {
        "tokens": len(model.partitions.token_ids),
        "excluded": Counter(reasons),
        "levels": [dict(zip(header, row, strict=True)) for row in levels],
        "headlines": headlines(findings),
        "hierarchy": model.hierarchy.provenance,
        "evaluation": provenance(findings.precision),
        "stability_runs": provenance(findings.stability)["settings"]["runs"],
    }
