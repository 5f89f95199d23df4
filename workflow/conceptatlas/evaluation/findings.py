"""The paper's tables: the communities of each kind, a row each, with all their evidence."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

Record = dict[str, Any]

# The paper's rule for a name community (appendix H).
LISTED_ABOVE_SIZE = 10
NAME_SHARE = 0.7
FLAGS = ("spelling", "norm", "undertrained")
_EVIDENCE = ("hits", "precision", "recall", "base_rate", "shuffled", "q_value")
_IDENTITY = ("k", "community", "members_hash", "name", "size", "stability", "flags")


@dataclass(frozen=True)
class Kind:
    """A kind of community: the facet that defines it, and the others to show beside that."""

    reference: str
    facet: str
    beside: tuple[str, ...] = ()


KINDS = {
    "names": Kind(
        "names",
        "overall",
        ("country", "part", "gender", "first_name_country", "last_name_country", "region"),
    ),
    "places": Kind("places", "overall", ("country", "region", "kind")),
    "names_or_places": Kind("names_or_places", "overall"),
    "social": Kind("wordnet", "social"),
    "numbers": Kind("numbers", "kind"),
}


@dataclass(frozen=True, eq=False)
class Findings:
    tree: pa.Table
    precision: pa.Table
    names: pa.Table
    stability: pa.Table
    flags: pa.Table

    def selected(self, kind: str) -> list[Record]:
        """Return the defining row of each community of one of the ``KINDS``."""
        reference, facet = KINDS[kind].reference, KINDS[kind].facet
        best = (pc.field("reference") == reference) & (pc.field("facet") == facet)
        rows = self.precision.filter(best & (pc.field("rank") == 1))
        if kind != "numbers":
            rows = rows.filter(pc.field("size") > LISTED_ABOVE_SIZE)
        if kind == "names":
            return rows.filter(pc.field("precision") >= NAME_SHARE).to_pylist()
        found = rows.filter(pc.field("significant")).to_pylist()
        if kind == "social":
            return sorted(found, key=lambda row: row["p_value"])
        if kind == "places":
            # Many towns bear a surname, so any community of names is also rich in places.
            as_names = self._rows_of("names", "overall", {row["community"] for row in found})
            shares = {path: rows[0]["precision"] for path, rows in as_names.items()}
            return [row for row in found if row["precision"] > shares.get(row["community"], 0)]
        return [row for row in found if row["precision"] > 0.5]

    def table(self, kind: str) -> Iterator[list[object]]:
        """Yield a header, then a row for each community of this kind."""
        rows = self.selected(kind)
        paths = {row["community"] for row in rows}
        reference = KINDS[kind].reference
        beside = {facet: self._rows_of(reference, facet, paths) for facet in KINDS[kind].beside}
        picks = [(facet, facet, "rank", 1) for facet in beside]
        if "country" in beside:
            picks[1:1] = [
                ("runner_up", "country", "rank", 2),
                ("by_lift", "country", "lift_rank", 1),
            ]
        columns = ("label", *_EVIDENCE)
        extra = (
            title + f"_{name}".removesuffix("_label") for title, *_ in picks for name in columns
        )
        yield [*_IDENTITY, *columns, *extra]
        for row in rows:
            cells = [*self._identity(row["community"]), *(row[name] for name in columns)]
            for _, facet, ranking, place in picks:
                ranked = beside[facet][row["community"]]
                chosen = next((other for other in ranked if other[ranking] == place), {})
                cells += [chosen.get(name) for name in columns]
            yield cells

    def own_categories(self) -> Iterator[list[object]]:
        """Yield a header, then each community that is significant for one of the user's labels."""
        rows = self.precision.filter((pc.field("facet") == "label") & pc.field("significant"))
        columns = ("reference", "label", *_EVIDENCE)
        yield [*_IDENTITY, *columns]
        for row in rows.sort_by("p_value").to_pylist():
            yield [*self._identity(row["community"]), *(row[name] for name in columns)]

    def _identity(self, path: str) -> list[object]:
        return [self._communities[path][name] for name in _IDENTITY]

    @cached_property
    def _communities(self) -> dict[str, Record]:
        tables = (self.tree, self.names.select(["name"]), self.stability, self.flags.select(FLAGS))
        return {
            branch["community"]: branch
            | named
            | stable
            | {"flags": " ".join(filter(marks.get, FLAGS))}
            for branch, named, stable, marks in zip(
                *(table.to_pylist() for table in tables), strict=True
            )
        }

    def _rows_of(self, reference: str, facet: str, paths: set[str]) -> dict[str, list[Record]]:
        wanted = (pc.field("reference") == reference) & (pc.field("facet") == facet)
        inside = pc.field("community").isin(pa.array(paths, pa.string()))
        rows = defaultdict(list)
        for row in self.precision.filter(wanted & inside).to_pylist():
            rows[row["community"]].append(row)
        return rows
