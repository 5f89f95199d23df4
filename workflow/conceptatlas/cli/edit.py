"""The command ``conceptatlas edit``."""

from argparse import Namespace
from pathlib import Path

from conceptatlas.api.editing import edit, find_members
from conceptatlas.cli.swapping import resolved, swap_options
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.proof_text import remarks
from conceptatlas.editing.roles import LEFT_OUT
from conceptatlas.editing.verdict import verdict_sentences
from conceptatlas.embeddings.saved_models import refuse_to_overwrite
from conceptatlas.explorer.single_page import is_page_of
from conceptatlas.io.ownership import refuse_to_lose
from conceptatlas.io.text import printable

_PASSED_ON = (
    *("labelled", "task", "text", "facts", "method", "between", "forms", "strength", "passes"),
    *("rate", "restraint", "extend", "exclude"),
)


def run_edit(options: Namespace) -> tuple[str, int]:
    """Return the text to print, and the exit status."""
    if options.list_members:
        return _members(options), 0
    folder, report = options.out.expanduser().resolve(), resolved(options.report)
    refuse_to_overwrite(folder, Path(options.model).expanduser())
    refuse_to_lose(filter(None, [report]), is_page_of("edit"), "give --report a new file")
    if report and report.is_relative_to(folder):
        raise ConceptAtlasError(
            "The report quotes your texts, so it must not ship with the model. Give --report a "
            "file outside --out."
        )
    given = {name: getattr(options, name) for name in _PASSED_ON}
    chosen = {name: value for name, value in given.items() if value is not None}
    edited = edit(options.model, **swap_options(options), **chosen)
    lines = [*verdict_sentences(edited.scores), "", *remarks(edited.scores), ""]
    if report:
        edited.report(report)
        lines.append(printable(f"The report is in {options.report}."))
    if edited.passed:
        edited.save(folder)
        lines.append(printable(f"The edited model is in {options.out}."))
    else:
        lines.append("No model was saved.")
    return "\n".join(lines), int(not edited.passed)


def _members(options: Namespace) -> str:
    given = swap_options(options)
    chosen = {name: given[name] for name in ("terms", "texts", "query", "revision")}
    rows = find_members(options.model, exclude=options.exclude or (), **chosen).to_pylist()
    return "\n".join(
        f"{printable(row['word'])}\t{row['role']}" for row in rows if row["role"] != LEFT_OUT
    )
