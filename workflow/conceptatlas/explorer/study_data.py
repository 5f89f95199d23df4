"""A layer study for the page, its figures and its tables."""

from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.explorer.marks import PALETTE
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable
from conceptatlas.layers.following import FATES
from conceptatlas.layers.labelled import labels_by_concept

Record = dict[str, Any]

TAGSET_TITLES = {
    "ngram": "n-gram",
    "first_word": "first word",
    "pos": "part of speech",
    "upos": "universal POS",
    "ner": "named entity",
    "sem": "semantic tag",
    "ccg": "CCG supertag",
    "wordnet": "WordNet",
    "liwc": "LIWC",
    "any": "any tag",
    "combination": "only a combination",
}
_COMMUNITIES_PER_LEVEL = 200
_CURVES = ("together", "parts", "own_share", "main_concept", "fate")


def study_data(model: str, tables: dict[str, pa.Table]) -> Record:
    alignment, facts = tables["alignment"], provenance(tables["alignment"])
    labels = labels_by_concept(tables["labels"])
    concepts = [
        row
        | {
            "words": " ".join(map(printable, row["words"])),
            "tags": " + ".join(map(printable, row["tags"])),
            "labels": ", ".join(labels.get(row["layer"], {}).get(row["concept"], [])),
        }
        for row in tables["explanations"].to_pylist()
    ]
    tagsets = alignment["tagset"].unique().to_pylist()
    return {
        "model": model,
        "notice": facts["notice"] or "",
        "purity": facts["settings"]["purity"],
        "palette": PALETTE,
        "layers": alignment["layer"].unique().to_pylist(),
        "tagsets": {name: TAGSET_TITLES.get(name, name) for name in tagsets},
        "alignment": alignment.to_pylist(),
        "concepts": concepts,
        "levels": _levels(tables["communities"]),
        "communities": _communities(tables["communities"], tables["names"]),
        "labelled_by": sorted(
            pc.list_flatten(tables["labels"]["labelled_by"]).unique().to_pylist()
        ),
        **{
            table: tables[table].to_pylist() if table in tables else []
            for table in ("neurons", "extension")
        },
    }


def study_tables(data: Record) -> dict[str, list[list[Any]]]:
    unexplained = [row for row in data["concepts"] if row["status"] == "unexplained"]
    chosen = {
        "tags_by_layer": (data["alignment"], list(data["alignment"][0])),
        "communities_by_layer": (
            data["levels"],
            ["edit", "k", "layer", "communities", "mean_together", "chance", *FATES],
        ),
        "unexplained": (unexplained, ["layer", "concept", "size", "words", "labels"]),
    }
    return {
        name: [columns, *([row[column] for column in columns] for row in rows)]
        for name, (rows, columns) in chosen.items()
    }


def _levels(communities: pa.Table) -> list[Record]:
    groups = defaultdict(list)
    for row in communities.select(["edit", "k", "layer", "together", "chance", "fate"]).to_pylist():
        groups[row["edit"] or "", -row["k"], row["layer"]].append(row)
    return [
        {"edit": edit or None, "k": -k, "layer": layer, "communities": len(rows)}
        | {"mean_together": sum(row["together"] for row in rows) / len(rows)}
        | {"chance": rows[0]["chance"]}
        | {fate: sum(row["fate"] == fate for row in rows) for fate in FATES}
        for (edit, k, layer), rows in sorted(groups.items())
    ]


def _communities(communities: pa.Table, names: pa.Table) -> list[Record]:
    """Return the edited communities and the best seen of each level, with a curve per variant."""
    name_of = dict(zip(names["community"].to_pylist(), names["name"].to_pylist(), strict=True))
    found: dict[str, Record] = {}
    for row in communities.to_pylist():
        path = row["community"]
        about = {key: row[key] for key in ("k", "community", "tokens", "occurrences")}
        own = found.setdefault(path, about | {"name": name_of[path], "edited": 0, "curves": {}})
        own["edited"] = max(own["edited"], row["edited_share"])
        curves = own["curves"].setdefault(row["edit"] or "", {key: [] for key in _CURVES})
        for key in _CURVES:
            curves[key].append(row[key])
    by_level = defaultdict(list)
    for own in sorted(
        found.values(), key=lambda shown: (-shown["k"], -shown["edited"], -shown["occurrences"])
    ):
        by_level[own["k"]].append(own)
    return [own for level in by_level.values() for own in level[:_COMMUNITIES_PER_LEVEL]]
