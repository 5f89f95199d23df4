"""The last lines of a run: what it found and where to look, or what went wrong."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from conceptatlas.embeddings.saved_models import RECORD
from conceptatlas.io.ownership import manifest_of, read_record
from conceptatlas.io.text import first_few, printable
from conceptatlas.pipeline.jobs import PlannedJob
from conceptatlas.pipeline.stamps import Task, checksum_of
from conceptatlas.pipeline.steps import STEPS

_MOST_FINDINGS, _MOST_LINES, _LONGEST_LINE = 14, 25, 280
_LEADING = (
    "prove_edit",
    "find_shortcuts",
    "summarise_audit",
    "compare_pair",
    "rank_models",
    "verify_vocabulary",
    "check_vocabulary",
)
# The files to start with, below results/.
_PLACES = {
    "report/index.html": "the explorer: open it in a browser",
    "models/*/hierarchy.parquet": "try 'conceptatlas show MODEL WORD'",
    "models/*/findings/levels.csv": "beside it, each kind of community with its evidence",
    "ranking/ranking.csv": "which model holds your categories best",
    "alignment/alignment.parquet": "beside it, each k's matrix",
    "health/*/tokens.csv": "the tokens whose rows are broken",
    f"health/*/repaired/{RECORD}": "the repaired model, for from_pretrained",
    "compare/*/*/tokens.parquet": "how far training moved each token",
    "audit/*/terms.parquet": "each term's effect on the output",
    "shortcuts/*/report.html": "the concepts that a classifier leans on in your texts",
    "edit/*/members.csv": "the words that an edit of a whole concept changes",
    "edit/*/verdict.txt": "what an edit cut and kept",
    f"edit/*/model/{RECORD}": "the edited model, for from_pretrained",
    "debias/*/verdict.txt": "an experiment's figures and verdict",
    "tasks/*/loss.parquet": "the loss with fewer rows",
    "layers/*/alignment.parquet": "the concepts that tags explain, layer by layer",
}


def summary(tasks: Iterable[Task]) -> Iterator[str]:
    """Yield at most 30 lines. They speak only of those ``tasks`` whose results are current."""
    order = [*_LEADING, *STEPS]
    current = (task for task in tasks if not task.why_outdated())
    tasks = sorted(current, key=lambda task: (order.index(task.rule), task.name))
    if not tasks:
        return
    results = Path(tasks[0].root, "results")
    by_rule: dict[str, list[list[str]]] = {}
    demonstrations = []
    for task in tasks:
        stamp = task.stamp()
        if stamp.get("demonstrates"):
            demonstrations.append(stamp["demonstrates"])
        else:
            by_rule.setdefault(task.rule, []).append(stamp.get("findings", []))
    places = [*_places(tasks, results)]
    # Where not all findings fit, every rule and then every job gets its turn.
    turns = _in_turn([_in_turn(findings) for findings in by_rule.values()])
    everything = [line for findings in by_rule.values() for line in chain(*findings)]
    room = min(_MOST_FINDINGS, _MOST_LINES - len(places))
    shown = [line for line in everything if line in turns[:room]][:room]
    if shown or demonstrations:
        is_cut = len(shown) < len(everything)
        yield f"Findings ({len(shown)} of {len(everything)})" if is_cut else "Findings"
        yield from map(as_line, shown)
        if demonstrations:
            stages = ", ".join(dict.fromkeys(demonstrations))
            yield f"  Demonstrations on model-written samples, which are no evidence: {stages}."
        yield ""
    yield f"The results are in {results.resolve()}"
    yield from places


def as_line(finding: str) -> str:
    return f"  {textwrap.shorten(printable(finding), _LONGEST_LINE)}"


def _places(tasks: Sequence[Task], results: Path) -> Iterator[str]:
    outputs = [Path(path) for task in tasks for path in task.outputs]
    outputs = [path for path in outputs if path.is_relative_to(results)]
    for pattern, content in _PLACES.items():
        matches = (path for path in outputs if path.match(f"results/{pattern}") and path.exists())
        if path := next(matches, None):
            if path.name == RECORD:
                path, content = path.parent, _not_ready(path.parent) or content
            yield f"  {path.relative_to(results)}: {content}"


def _not_ready(model: Path) -> str | None:
    record = read_record(model / RECORD)
    if not record.get("passed", True):
        return f"an edit that has not passed its proof ({record['outcome']})"
    written = manifest_of(model)
    if changed := [file.name for file in written if checksum_of(file) != written[file]]:
        return f"a model that has changed since it was saved ({first_few(changed)})"
    return None


def failures(jobs: Sequence[PlannedJob]) -> Iterator[str]:
    """Yield the cause, the fix and the log of each of these jobs, which have failed."""
    for job in jobs:
        message = job.logged().partition(" ERROR ")[2].strip() or (
            "It ended without a message, as when memory or time runs out. Run fewer jobs at once "
            "(--cores), or give it more (--set-resources)."
        )
        yield f"\nFailed while {job.title}. From {job.log}:\n{message}"
    unread = [job.task for job in jobs if job.task.rule in ("download_model", "read_embeddings")]
    if names := ", ".join(f"'{task.wildcards['model']}'" for task in unread):
        yield (
            f"\nThe summaries wait for {names}. Correct that, or take it out of the config, and "
            "run again: finished work is kept."
        )


def failed_since(start: float, jobs: Iterable[PlannedJob]) -> list[PlannedJob]:
    return [job for job in jobs if " ERROR " in job.logged() and job.log.stat().st_mtime >= start]


def _in_turn(lists: Sequence[Sequence[str]]) -> list[str]:
    return [line for line in chain(*zip_longest(*lists)) if line]
