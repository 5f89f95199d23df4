"""The target `report`: what the explorer shows of each model and study, and what it publishes."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure

from conceptatlas.auditing.result import AuditTables
from conceptatlas.auditing.shortcuts.result import ShortcutTables
from conceptatlas.evaluation.overview import finding_tables
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.explorer import audit_figures, paper_tables, proof_figures
from conceptatlas.explorer.audit_data import audit_data, audit_summary
from conceptatlas.explorer.data_files import write_bundle
from conceptatlas.explorer.edit_data import edit_data
from conceptatlas.explorer.edit_figure import draw_edit
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.model_data import model_summary
from conceptatlas.explorer.model_figures import draw_map, draw_number_order, draw_tree
from conceptatlas.explorer.proof_data import proof_data, proof_summary
from conceptatlas.explorer.shortcut_page import draw_shortcuts, shortcut_data, shortcut_summary
from conceptatlas.explorer.study_data import study_data, study_summary, study_tables
from conceptatlas.explorer.study_figures import STUDY_FIGURES
from conceptatlas.explorer.task_data import task_data, task_summary
from conceptatlas.explorer.task_figure import draw_loss
from conceptatlas.io.figures import save_figure
from conceptatlas.io.tables import rows_of

Record = dict[str, Any]
TableWriter = Callable[[Path], None]


class Entry(NamedTuple):
    """A model's or a study's part of the report. Figures and tables go by their files' stems."""

    summary: Record  # what the report's index takes from it
    data: Record  # what its own view loads
    figures: dict[str, Callable[[], Figure]]
    tables: dict[str, TableWriter]

    def publish(self, figures: list[Path], tables: list[Path], bundle: Path) -> None:
        """Write these files, and pack them into ``bundle`` for the page's downloads."""
        for path in tables:
            if path.suffix == ".csv":  # its LaTeX is written beside it
                self.tables[path.stem](path)
        with figure_style():
            for stem, draw in self.figures.items():
                save_figure(draw(), *(path for path in figures if path.stem == stem))
        write_bundle(figures, tables, bundle)


def model_entry(name: str, evaluation: Evaluation) -> Entry:
    """A model's view loads several files, which `model_files` gives."""
    model, findings = evaluation._clustered(), evaluation._findings()
    order = evaluation.number_order
    rows = finding_tables(findings, evaluation.seed_agreement) | {
        "number_order": rows_of(order.filter(pc.field("group") != "community")),
        "case_variants": rows_of(evaluation.case_variants),
    }
    return Entry(
        summary=model_summary(model, findings, evaluation.seed_agreement),
        data={},
        figures={
            "tree": lambda: draw_tree(findings, name),
            "names": lambda: draw_map(model, findings, "names", name),
            "places": lambda: draw_map(model, findings, "places", name),
            "number_order": lambda: draw_number_order(model, order, name),
        },
        tables={stem: _plain_table(table) for stem, table in rows.items()},
    )


def audit_entry(name: str, model: str, audit: AuditTables) -> Entry:
    data = audit_data(audit, model)
    flat = [field.name for field in audit.summary.schema if not pa.types.is_list(field.type)]
    return Entry(
        summary=audit_summary(name, audit, model),
        data=data,
        figures={
            "terms": lambda: audit_figures.draw_terms(data, name),
            "concepts": lambda: audit_figures.draw_concepts(data, name),
        },
        tables={
            "concepts": _plain_table(rows_of(audit.summary.select(flat))),
            "terms": partial(paper_tables.write_effects, audit.terms),
            "groups": _plain_table(rows_of(audit.groups)),
        },
    )


def shortcuts_entry(name: str, model: str, found: ShortcutTables) -> Entry:
    data = shortcut_data(found)
    header, *rows = rows_of(found.concepts.drop_columns("terms"))
    rows = [[" ".join(cell) if isinstance(cell, list) else cell for cell in row] for row in rows]
    return Entry(
        summary=shortcut_summary(name, model, found),
        data=data,
        figures={"shortcuts": lambda: draw_shortcuts(data, name)},
        tables={"shortcuts": _plain_table([header, *rows])},
    )


def proof_entry(
    name: str, model: str, tokens: pa.Table, scores: pa.Table, terms: pa.Table, groups: pa.Table
) -> Entry:
    data = proof_data(model, tokens, scores, terms, groups)
    return Entry(
        summary=proof_summary(name, data, scores),
        data=data,
        figures={
            "effects": lambda: proof_figures.draw_effects(data, name),
            "cut_and_cost": lambda: proof_figures.draw_cut_and_cost(data, name),
        },
        tables={"proof": partial(paper_tables.write_proof, scores)},
    )


def experiment_entry(name: str, scores: pa.Table, verdicts: pa.Table, chosen: pa.Table) -> Entry:
    summary = edit_data(scores, verdicts, chosen)
    # The provenance can name local paths, and the page does not need it.
    data = {key: value for key, value in summary.items() if key != "provenance"}
    return Entry(
        summary=summary,
        data=data,
        figures={"bias_and_damage": lambda: draw_edit(data, name)},
        tables={"scores": partial(paper_tables.write_scores, scores, subset=data["subset"])},
    )


def tasks_entry(name: str, scores: pa.Table, loss: pa.Table | None) -> Entry:
    tables = {"scores": scores} if loss is None else {"scores": scores, "loss": loss}
    data = task_data(tables)
    loss_rows = rows_of(loss) if data["loss"] else [["arm", "loss"]]
    return Entry(
        summary=task_summary(name, data, tables),
        data=data,
        figures={"loss": lambda: draw_loss(data, name)},
        tables={
            "task_scores": partial(
                paper_tables.write_task_scores, scores, notice=data["slice_notice"]
            ),
            "loss": _plain_table(loss_rows, data["notice"]),
        },
    )


def layers_entry(name: str, model: str, tables: dict[str, pa.Table]) -> Entry:
    data = study_data(model, tables)
    # The page spells a concept's words out itself.
    concepts = [row | {"words": None} for row in data["concepts"]]
    return Entry(
        summary=study_summary(name, data, tables),
        data=data | {"concepts": concepts},
        figures={stem: partial(draw, data, name) for stem, draw in STUDY_FIGURES.items()},
        tables={
            stem: _plain_table(rows, data["notice"]) for stem, rows in study_tables(data).items()
        },
    )


def _plain_table(rows: Iterable[Sequence[object]], notice: str = "") -> TableWriter:
    return partial(paper_tables.write_both, rows, notice=notice)
