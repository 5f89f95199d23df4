"""Run one rule's script: ``launch.py LOG``, with the job's description on standard input."""

import gc
import importlib.util
import json
import logging
import os
import resource
import signal
import sys
import time
from pathlib import Path
from typing import Any, TextIO, cast


def start(folder: Path) -> None:
    """Import the package alone. Its parent folder can be the host's whole site-packages."""
    # Importing numba and pyarrow makes a heap of lasting objects. Collecting among them, while
    # they load and again at exit, would cost each job half a second.
    gc.set_threshold(200_000)
    bytes(31 * 2**20)  # Once glibc has freed a block this large, it keeps smaller ones for reuse.
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C needs no traceback
    spec = importlib.util.spec_from_file_location("conceptatlas", folder / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"no package in {folder}")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def start_logging(log: str, label: str) -> logging.Logger:
    """Log to the job's file, and to the terminal unless the run shows its own progress there."""
    from conceptatlas.core.errors import redacted

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return redacted(super().format(record))

    logging.raiseExceptions = False  # on a full disk, the terminal still gets the message
    to_file = logging.FileHandler(log, "a", encoding="utf-8", errors="backslashreplace")
    to_file.setFormatter(Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setFormatter(Formatter("[%(job)s] %(message)s", defaults={"job": label}))
    to_terminal.setLevel(logging.INFO)
    if logs_only := os.environ.get("CONCEPTATLAS_LOGS_ONLY"):
        for stream in (sys.stdout, sys.stderr):
            os.dup2(cast(TextIO, to_file.stream).fileno(), stream.fileno())
    logging.basicConfig(handlers=[to_file] if logs_only else [to_file, to_terminal])
    logging.captureWarnings(True)
    logger = logging.getLogger("conceptatlas")
    logger.setLevel(logging.DEBUG)
    return logger


def peak_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def run(description: dict[str, Any]) -> None:
    from conceptatlas.io.text import printable
    from conceptatlas.pipeline.outputs import discard, discard_switched_off
    from conceptatlas.pipeline.stamps import Task
    from job import Job

    task = Task(**description.pop("task"))
    job, root = Job(task, **description), Path(task.root)
    causes = task.causes()  # now, since a source could change while the job runs
    discard({*task.stamp().get("outputs", ())} - {*task.outputs}, root)
    task.leave_stamp()  # without its causes, it shows that this run has not ended
    importlib.import_module(task.rule).main(job)
    inputs = [str(path) for name in job.input if name != "trigger" for path in job.reads_all(name)]
    task.leave_stamp(**causes, inputs=inputs, findings=job.findings, demonstrates=job.demonstrates)
    for name in job.hints.get("switched_off", ()):
        discard_switched_off(name, root)
    for finding in job.findings:
        logging.getLogger("conceptatlas").info("%s", printable(finding))


def main(description: dict[str, Any], log: str) -> int:
    started = time.monotonic()
    from conceptatlas.core.errors import ConceptAtlasError

    rule, wildcards = description["task"]["rule"], description["task"]["wildcards"]
    names = [name.removeprefix("-") for name in wildcards.values() if name]
    logger = start_logging(log, " / ".join(names) or rule)
    try:
        run(description)
    except (ConceptAtlasError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except MemoryError as error:
        logger.error("error: out of memory (%s). Give the job more, or run fewer at once.", error)
        return 1
    except Exception:
        logger.exception("%s failed", rule)
        return 1
    cost = (time.monotonic() - started, peak_mb())
    logger.info("%s is done in %.1f s, with at most %.0f MB", rule, *cost)
    return 0


if __name__ == "__main__":
    given = json.load(sys.stdin)
    start(Path(given.pop("library")))
    status = main(given, sys.argv[1])
    gc.freeze()
    sys.exit(status)
