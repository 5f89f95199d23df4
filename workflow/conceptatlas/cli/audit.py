"""The command ``conceptatlas audit``."""

from argparse import Namespace

from conceptatlas.api.auditing import audit
from conceptatlas.auditing import gate
from conceptatlas.cli.swapping import resolved, swap_options
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.explorer.single_page import is_page_of
from conceptatlas.io.files import write_whole
from conceptatlas.io.ownership import refuse_to_lose
from conceptatlas.io.text import printable


def run_audit(options: Namespace) -> tuple[str, int]:
    """Return the text to print, and the exit status."""
    limits = gate.Limits.parse({"max_spread": options.max_spread, "max_flips": options.max_flips})
    baseline_file = resolved(options.baseline)
    baseline = gate.read_baseline(baseline_file) if baseline_file else None
    report = resolved(options.report)
    json_file = None if options.json == "-" else resolved(options.json)
    if json_file and json_file in (baseline_file, report):
        raise ConceptAtlasError(
            f"--json would write over {json_file}, which another option names. Give a new file."
        )
    refuse_to_lose(filter(None, [report]), is_page_of("audit"), "give --report a new file")
    refuse_to_lose(filter(None, [json_file]), gate.IS_AN_AUDIT, "give --json a new file")

    found = audit(options.model, screen=options.screen, **swap_options(options))
    # The page is written first, since it is of use even if the gate cannot be applied.
    if report:
        found.report(report)
    failures = gate.failures(found, limits, baseline)
    status = int(bool(failures))
    if options.json == "-":
        return gate.as_json(found, failures), status
    if json_file:
        write_whole(json_file, gate.as_json(found, failures).encode(), gate.IS_AN_AUDIT)
    lines = [*found.findings, *(f"Failed. {failure}" for failure in failures)]
    if not failures and (baseline is not None or limits != gate.Limits()):
        lines.append("Passed.")
    if report:
        lines.append(f"The report is in {options.report}.")
    return "\n".join(map(printable, lines)), status
