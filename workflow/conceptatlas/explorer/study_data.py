"""A layer study for the page, its figures, its tables and the report's summary."""

from collections import defaultdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.explorer.marks import PALETTE
from conceptatlas.explorer.methods_text import listed
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable
from conceptatlas.layers.concepts import labels_by_layer
from conceptatlas.layers.following import FATES
from conceptatlas.layers.labelled import labels_by_concept
from conceptatlas.layers.occurrences import word_numbers
from conceptatlas.layers.purity import SHUFFLES, alignment_headline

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
_METHODS = {"ward": "exact Ward linkage", "kmeans": "k-means", "graph": "the graph method"}


def study_data(model: str, tables: dict[str, pa.Table]) -> Record:
    alignment, facts = tables["alignment"], provenance(tables["alignment"])
    labels = labels_by_concept(tables["labels"])
    numbers, vocabulary = word_numbers(tables["occurrences"])
    members = {
        layer: _counted(concept_ids, numbers)
        for layer, concept_ids in labels_by_layer(tables["members"]).items()
    }

    def words_of(row: Record) -> np.ndarray:
        counted = members[row["layer"]]
        return counted["words"][slice(*counted["starts"][row["concept"] :][:2])]

    concepts = [
        row
        | {
            "words": " ".join(printable(vocabulary[word]) for word in words_of(row)),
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
        "vocabulary": [*map(printable, vocabulary)],
        "members": members,
        "matches": [row | {"tag": printable(row["tag"])} for row in tables["matches"].to_pylist()],
        "levels": _levels(tables["communities"]),
        "communities": _communities(tables["communities"], tables["names"]),
        "labelled_by": sorted(
            pc.list_flatten(tables["labels"]["labelled_by"]).unique().to_pylist()
        ),
        **{key: tables.get(key, pa.table({})).to_pylist() for key in ("neurons", "extension")},
    }


def _counted(concepts: np.ndarray, words: np.ndarray) -> dict[str, np.ndarray]:
    """Return each concept's words in a run, the commonest first."""
    pairs, counts = np.unique(np.c_[concepts, words], axis=0, return_counts=True)
    order = np.lexsort((-counts, pairs[:, 0]))
    starts = np.r_[0, np.bincount(pairs[:, 0]).cumsum()]
    columns = {"starts": starts, "words": pairs[order, 1], "counts": counts[order]}
    return {key: values.astype(np.uint32) for key, values in columns.items()}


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
    """Return the communities to show at each level, with their curves before and after each edit.

    The most edited come first, and then those that occur most often in the corpus.
    """
    name_of = dict(zip(names["community"].to_pylist(), names["name"].to_pylist(), strict=True))
    found: dict[str, Record] = {}
    for row in communities.to_pylist():
        path = row["community"]
        about = {key: row[key] for key in ("k", "community", "tokens", "occurrences")}
        community = found.setdefault(
            path, about | {"name": name_of[path], "edited": 0, "curves": {}}
        )
        community["edited"] = max(community["edited"], row["edited_share"])
        curves = community["curves"].setdefault(row["edit"] or "", {key: [] for key in _CURVES})
        for key in _CURVES:
            curves[key].append(row[key])
    by_level = defaultdict(list)
    for community in sorted(
        found.values(),
        key=lambda community: (-community["k"], -community["edited"], -community["occurrences"]),
    ):
        by_level[community["k"]].append(community)
    return [
        community for level in by_level.values() for community in level[:_COMMUNITIES_PER_LEVEL]
    ]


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
    caveat = " These concepts are a demonstration only, since their corpus is model-written."
    return {
        "headline": alignment_headline(tables["alignment"], name),
        "omissions": omissions,
        "methods": f"In the layer study {name}, we took {occurrences:,} word occurrences{cap}, "
        f"pooled their pieces ({settings['pooling']}) in layers {listed(data['layers'])} of "
        f"{data['model']}, and clustered each layer by {_METHODS[settings['method']]} (target: "
        f"{settings['concepts']:,} concepts). A concept aligns with a tag that "
        f"{settings['purity']:.0%} of its occurrences carry; the baseline is the mean of "
        f"{SHUFFLES} shuffles.{caveat if data['notice'] else ''}",
        "provenance": facts,
    }
