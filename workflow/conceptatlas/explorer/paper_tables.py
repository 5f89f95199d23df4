"""The paper's tables: whole as CSV, and cut to what fits a page as LaTeX."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.datasets.benchmarks import DEMO_NOTICE
from conceptatlas.explorer.latex import SMALLEST, write_latex
from conceptatlas.explorer.proof_data import measure_lines
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv

_ROWS_ON_A_PAGE = 40
_EVIDENCE = ("precision", "base_rate", "q_value", "stability")
_COMMUNITY = ("k", "community", "name", "size")
_LATEX_COLUMNS = {
    "names": (*_COMMUNITY, *_EVIDENCE),
    "places": (*_COMMUNITY, *_EVIDENCE),
    "names_or_places": (*_COMMUNITY, *_EVIDENCE),
    "social": (*_COMMUNITY, "label", *_EVIDENCE),
    "numbers": (*_COMMUNITY, *_EVIDENCE),
    "categories": (*_COMMUNITY, "label", *_EVIDENCE),
    "levels": ("k", "communities", "significant", "token_stability", "adjusted_rand", "core_share"),
    "groups": ("set", "facet", "group", "terms", "effect", "low", "high"),
    "ranking": ("category", "model", "terms", "pooled", "score", "low", "high", "score_single"),
    "loss": ("arm", "tied_output", "k", "rows", "loss", "low", "high"),
    "selection": ("kind", "k", "communities", "size", "pooled_precision", "base_rate", "shuffled"),
    "number_order": ("group", "word_start", "size", "reading", "strictness", "order", "shuffled"),
    "alignment": ("model_a", "model_b", "k", "shared_tokens", "alignment", "chance"),
    "matching": ("model_a", "model_b", "k", "matches", "share_a", "share_b", "shuffled_matches"),
    "task_scores": ("task", "arm", "value", "low", "high", "change", "constant", "is_slice"),
    "shortcuts": ("name", "label", "texts", "effect", "low", "high", "corrected_p_value"),
    "unexplained": ("layer", "concept", "size", "words"),
    "concepts": ("set", "terms", "spread", "low", "high", "reliability", "corrected_p_value"),
    "terms": ("set", "term", "pieces", "effect", "low", "high"),
    "scores": ("arm", "method", "strength", "task", "metric", "value", "low", "high"),
}
# These get a row per layer, so that none is cut: the key of the columns, and that of the cells.
_BY_LAYER = {"tags_by_layer": ("tagset", "aligned"), "communities_by_layer": ("k", "mean_together")}
_BIAS_METRICS = ["paper_score", "stereotyped_share", "preference_size"]
_HEADLINE_METRICS = [*_BIAS_METRICS, "accuracy", "f1", "overlap"]


def write_both(rows: Iterable[Sequence[object]], csv: Path, notice: str = "") -> None:
    """Write ``csv``, and beside it the LaTeX table with the columns that go with its name."""
    header, *body = rows
    write_csv([header, *body], csv, for_excel=True)
    if csv.stem in _BY_LAYER and body:
        return _write_by_layer([dict(zip(header, row, strict=True)) for row in body], csv, notice)
    note = f"The first {_ROWS_ON_A_PAGE} of {len(body):,} rows." * (len(body) > _ROWS_ON_A_PAGE)
    _write_page([header, *body[:_ROWS_ON_A_PAGE]], csv, f"{note} {notice}".strip())


def write_scores(scores: pa.Table, csv: Path, subset: str) -> None:
    """Write an experiment's scores, and for LaTeX those of table 5 on the verdict's ``subset``."""
    write_csv(rows_of(scores), csv, for_excel=True)
    bias = (pc.field("dataset") == "bbq") & (pc.field("subset") == subset) & ~pc.field("fine_tuned")
    damage = (pc.field("dataset") == "tagging") & (pc.field("subset") == "all")
    shown = scores.filter((bias | damage) & pc.field("metric").isin(_HEADLINE_METRICS))
    _write_page(rows_of(shown), csv, DEMO_NOTICE if pc.any(shown["is_demo"]).as_py() else "")


def write_proof(scores: pa.Table, csv: Path) -> None:
    """Write an edit's scores, and for LaTeX each change with its unit and its limit."""
    write_csv(rows_of(scores), csv, for_excel=True)
    lines = measure_lines(scores)
    note = "A change in % is relative to the value before. All other changes are differences."
    write_latex([[*lines[0]], *([*line.values()] for line in lines)], csv.with_suffix(".tex"), note)


def write_effects(terms: pa.Table, csv: Path) -> None:
    """Write an audit's terms, and for LaTeX the lowest and the highest of each set."""
    sets = terms["set"].unique().to_pylist()
    by_set = [terms.filter(pc.field("set") == name).sort_by("effect") for name in sets]
    write_csv(rows_of(pa.concat_tables(by_set)), csv, for_excel=True)
    end = max(1, _ROWS_ON_A_PAGE // (2 * len(sets)))
    shown = pa.concat_tables(
        pa.concat_tables([table[:end], table[-end:]]) if len(table) > 2 * end else table
        for table in by_set
    )
    note = f"The {end} lowest and the {end} highest of each set, of {len(terms):,} terms in all."
    _write_page(rows_of(shown), csv, note * (len(shown) < len(terms)))


def write_task_scores(scores: pa.Table, csv: Path, notice: str) -> None:
    """Write a task study's scores, and for LaTeX one per task and arm, as table 6 has."""
    write_csv(rows_of(scores), csv, for_excel=True)
    _write_page(rows_of(scores.filter(pc.field("metric") == "score")), csv, notice)


def _write_by_layer(rows: list[dict[object, object]], csv: Path, notice: str) -> None:
    across, value = _BY_LAYER[csv.stem]
    cells = {(row["layer"], row[across]): row[value] for row in rows if not row.get("edit")}
    layers, keys = (dict.fromkeys(side) for side in zip(*cells, strict=True))
    body = ([layer, *(cells.get((layer, key)) for key in keys)] for layer in layers)
    meaning = {"aligned": "Concepts that align with each set of tags."}.get(
        value, "The mean of together at each k, without any edit."
    )
    write_latex([["layer", *keys], *body], csv.with_suffix(".tex"), f"{meaning} {notice}".strip())


def _write_page(rows: Sequence[Sequence[object]], csv: Path, note: str) -> None:
    header, *body = rows
    names = [name for name in _LATEX_COLUMNS.get(csv.stem, header) if name in header]

    def cell(row: Sequence[object], name: object) -> object:
        value = row[header.index(name)]
        has_underflowed = value == 0 and str(name).endswith(("p_value", "q_value"))
        return SMALLEST if has_underflowed else value

    shown = [names, *([cell(row, name) for name in names] for row in body)]
    write_latex(shown, csv.with_suffix(".tex"), note if body else "This run found nothing to list.")
