"""What the report's first and last pages say of a layer study."""

from typing import Any

import pyarrow as pa

from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.tables import provenance
from conceptatlas.layers.purity import SHUFFLES, alignment_headline

_METHODS = {"ward": "exact Ward linkage", "kmeans": "k-means", "graph": "the graph method"}


def study_summary(name: str, data: dict[str, Any], tables: dict[str, pa.Table]) -> dict[str, Any]:
    facts, layer = provenance(tables["alignment"]), data["layers"][-1]
    settings = facts["settings"]
    last = {row["tagset"]: row for row in data["alignment"] if row["layer"] == layer}
    occurrences = sum(row["size"] for row in data["concepts"] if row["layer"] == layer)
    omissions = []
    if data["notice"]:
        omissions.append("Its layers were studied on a model-written sample. Give it a 'corpus'.")
    if "liwc" not in last:
        omissions.append("Its concepts were not aligned with LIWC, which needs your dictionary.")
    cap = f", at most {settings['max_per_word']} of each word" * bool(settings["max_per_word"])
    return {
        "headline": alignment_headline(tables["alignment"], data["model"]),
        "omissions": omissions,
        "methods": f"In the layer study {name}, we took {occurrences:,} word occurrences{cap}, "
        f"pooled their pieces ({settings['pooling']}) in layers {listed(data['layers'])} of "
        f"{data['model']}, and clustered each layer by {_METHODS[settings['method']]} (target: "
        f"{settings['concepts']:,} concepts). A concept aligns with a tag that "
        f"{settings['purity']:.0%} of its occurrences carry; the baseline is the mean of "
        f"{SHUFFLES} shuffles. {data['notice']}".strip(),
        "provenance": facts,
    }
