"""The command ``conceptatlas shortcuts``."""

from argparse import Namespace

from conceptatlas.api.shortcuts import find_shortcuts
from conceptatlas.cli.swapping import resolved
from conceptatlas.explorer.single_page import is_page_of
from conceptatlas.io.ownership import refuse_to_lose
from conceptatlas.io.text import printable


def run_shortcuts(options: Namespace) -> tuple[str, int]:
    """Return the text to print, and the exit status."""
    report = resolved(options.report)
    refuse_to_lose(filter(None, [report]), is_page_of("shortcuts"), "give --report a new file")
    found = find_shortcuts(
        options.model, options.texts, label=options.label, revision=options.revision
    )
    if not report:
        advice = "Add --report FILE for all of them, each with the call that removes it."
        return "\n".join([*found.findings, advice]), 0
    found.report(report)
    return "\n".join([*found.findings, printable(f"The report is in {options.report}.")]), 0
