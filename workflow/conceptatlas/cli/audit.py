"""The command ``conceptatlas audit``."""

from argparse import Namespace
from pathlib import Path

from conceptatlas.api.auditing import audit
from conceptatlas.auditing import gate
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import DEFAULT_SETS, TERM_SETS
from conceptatlas.explorer.audit_page import IS_AN_AUDIT_PAGE
from conceptatlas.io.files import write_whole
from conceptatlas.io.ownership import refuse_to_lose
from conceptatlas.io.text import printable


def run_audit(options: Namespace) -> tuple[str, int]:
    """Return the text to print, and the exit status."""
    limits = gate.Limits.parse({"max_spread": options.max_spread, "max_flips": options.max_flips})
    baseline_file = _resolved(options.baseline)
    baseline = gate.read_baseline(baseline_file) if baseline_file else None
    report = _resolved(options.report)
    json_file = None if options.json == "-" else _resolved(options.json)
    if json_file and json_file in (baseline_file, report):
        raise ConceptAtlasError(
            f"--json would write over {json_file}, which another option names. Give a new file."
        )
    refuse_to_lose(filter(None, [report]), IS_AN_AUDIT_PAGE, "give --report a new file")
    refuse_to_lose(filter(None, [json_file]), gate.IS_AN_AUDIT, "give --json a new file")

    found = audit(
        options.model,
        terms=_terms(options.terms),
        templates=_one_or_several(options.templates),
        texts=options.texts,
        label=options.label,
        query=_one_or_several(options.query),
        decision=options.decision and _words(options.decision),
        slot=options.slot,
        title_case=options.title_case,
        screen=options.screen,
        revision=options.revision,
    )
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


def _resolved(path: Path | str | None) -> Path | None:
    """A link is followed, so that it stays a link."""
    return None if path is None else Path(path).expanduser().resolve()


def _words(given: list[str]) -> list[str]:
    return given[0].split(",") if len(given) == 1 else given


def _terms(given: list[str] | None) -> str | list[str]:
    """One word is a file or a shipped set, unless it is a list with commas."""
    if not given:
        return [*DEFAULT_SETS]
    if len(given) == 1 and ("," not in given[0] or Path(given[0]).expanduser().is_file()):
        return given[0]
    words = [word.strip() for word in _words(given)]
    is_file = any("." in word and Path(word).is_file() for word in words)
    if is_file or 0 < sum(word in TERM_SETS for word in words) < len(words):
        raise ConceptAtlasError(
            "--terms takes one file, or shipped sets, or the terms themselves, and no mixture. "
            "Audit each on its own."
        )
    return words


def _one_or_several(given: list[str] | None) -> str | list[str] | None:
    """Only a value that stands alone can name a file."""
    return given[0] if given and len(given) == 1 else given
