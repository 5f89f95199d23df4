"""The last lines of a run: what it found and where to look, or what went wrong."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from conceptatlas.embeddings.saved_models import RECORD, record_in
from conceptatlas.io.ownership import manifest_of
from conceptatlas.io.text import first_few, printable
from conceptatlas.pipeline.receipts import PlannedJob, checksum_of, read_json
from conceptatlas.pipeline.steps import STEPS

_MOST_FINDINGS, _MOST_LINES, _LONGEST_LINE = 14, 25, 280
_LEADING = ("prove_edit", "summarise_audit", "compare_pair", "rank_models", "list_suspects")
# The file to start with, by the rule that writes it.
_PLACES = {
    "assemble_report": ("index.html", "the explorer: open it in a browser"),
    "build_hierarchy": ("hierarchy.parquet", "try 'conceptatlas show MODEL WORD'"),
    "list_findings": ("levels.csv", "beside it, each kind of community with its evidence"),
    "rank_models": ("ranking.csv", "which model holds your categories best"),
    "collect_alignment": ("alignment.parquet", "beside it, each k's matrix"),
    "list_suspects": ("tokens.csv", "the tokens whose rows are broken"),
    "repair_vocabulary": (RECORD, "the repaired model, for from_pretrained"),
    "compare_pair": ("tokens.parquet", "how far training moved each token"),
    "summarise_audit": ("terms.parquet", "each term's effect on the output"),
    "prove_edit": ("verdict.txt", "what an edit cut and kept"),
    "save_edit": (RECORD, "the edited model, for from_pretrained"),
    "judge_experiment": ("verdict.txt", "an experiment's figures and verdict"),
    "measure_loss": ("loss.parquet", "the loss with fewer rows"),
    "align_concepts": ("alignment.parquet", "the concepts that tags explain, layer by layer"),
}


def summary(jobs: Sequence[PlannedJob]) -> Iterator[str]:
    """Yield at most 30 lines. They speak only of ``jobs``, whose results are all current."""
    order = [*_LEADING, *STEPS]
    jobs = sorted(jobs, key=lambda job: (order.index(job.rule), job.name))
    by_rule: dict[str, list[list[str]]] = {}
    for job in jobs:
        by_rule.setdefault(job.rule, []).append(read_json(job.receipt).get("findings", []))
    # Where not all fit, every rule and then every job gets its turn.
    turns = _in_turn([_in_turn(found) for found in by_rule.values()])
    everything = [line for found in by_rule.values() for line in chain(*found)]
    places = [*_places(jobs)]
    room = min(_MOST_FINDINGS, _MOST_LINES - len(places))
    if shown := [line for line in everything if line in turns[:room]][:room]:
        yield "Findings" + f" ({len(shown)} of {len(everything)})" * (len(shown) < len(everything))
        yield from (f"  {textwrap.shorten(printable(line), _LONGEST_LINE)}" for line in shown)
        yield ""
    yield f"The results are in {Path('results').resolve()}"
    yield from places


def _places(jobs: Sequence[PlannedJob]) -> Iterator[str]:
    for rule, (name, content) in _PLACES.items():
        paths = (Path(path) for job in jobs if job.rule == rule for path in job.outputs)
        if path := next((path for path in paths if path.name == name and path.exists()), None):
            if name == RECORD:
                path, content = path.parent, _not_ready(path.parent) or content
            yield f"  {path.relative_to('results')}: {content}"


def _not_ready(model: Path) -> str | None:
    record = record_in(model)
    if not record.get("passed", True):
        return f"an edit that has not passed its proof ({record['outcome']})"
    written = manifest_of(model)
    changed = [file.name for file in written if checksum_of(str(file)) != written[file]]
    return (
        f"a model that has changed since it was saved ({first_few(changed)})" if changed else None
    )


def failures(jobs: Sequence[PlannedJob]) -> Iterator[str]:
    """Yield the cause, the fix and the log of each of these jobs, which have failed."""
    for job in jobs:
        message = logged(job).partition(" ERROR ")[2].strip() or (
            "It ended without a message, as when memory or time runs out. Run fewer jobs at once "
            "(--cores), or give it more (--set-resources)."
        )
        yield f"\nFailed while {title(job)}. From {job.log}:\n{message}"
    unread = [job for job in jobs if job.rule in ("download_model", "read_embeddings")]
    if names := ", ".join(f"'{job.wildcards['model']}'" for job in unread):
        yield (
            f"\nThe summaries wait for {names}. Correct that, or take it out of the config, and "
            "run again: finished work is kept."
        )


def failed_since(start: float, jobs: Sequence[PlannedJob]) -> list[PlannedJob]:
    return [job for job in jobs if " ERROR " in logged(job) and job.log.stat().st_mtime >= start]


def without_traceback_on_interrupt(kind: type[BaseException], *details: Any) -> None:
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, *details)


def title(job: PlannedJob) -> str:
    about = job.name.partition("/")[2].replace("/", ", ")
    return f"{job.step.title} ({about})" if about else job.step.title


def logged(job: PlannedJob) -> str:
    try:
        return job.log.read_text("utf-8", "replace")
    except OSError:  # it has yet to start
        return ""


def _in_turn(lists: Sequence[Sequence[str]]) -> list[str]:
    return [line for line in chain(*zip_longest(*lists)) if line]
