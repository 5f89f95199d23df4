"""Run one rule's script: ``launch.py SETTINGS LOG``, with the job's files on standard input."""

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

from job import Job


def start(folder: Path) -> None:
    """Import the package alone. Its parent folder can be the host's whole site-packages."""
    # Importing numba and pyarrow makes a heap of lasting objects. Collecting among them, while
    # they load and again at exit, would cost each job half a second.
    gc.set_threshold(200_000)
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


def main(fields: dict[str, Any], settings: str, log: str) -> int:
    started = time.monotonic()
    from conceptatlas.core.errors import ConceptAtlasError
    from conceptatlas.pipeline.receipts import ONLY_CHECKED, PlannedJob, checksums

    job = Job(settings=json.loads(settings), **fields)
    inputs = [
        str(path) for name in job.input if name != ONLY_CHECKED for path in job.reads_all(name)
    ]
    outputs = [str(path) for name in job.output for path in job.writes_all(name)]
    planned = PlannedJob(
        Path(log), job.wildcards, inputs, outputs, json.loads(settings), job.findings
    )
    names = [name.removeprefix("-") for name in job.wildcards.values() if name]
    logger = start_logging(log, " / ".join(names) or planned.rule)
    try:
        read = checksums(inputs)
        if planned.restore(read):
            logger.info("%s reads what it read before, so its results are kept", planned.rule)
            return 0
        importlib.import_module(planned.rule).main(job)
        planned.write_receipt(read)
    except (ConceptAtlasError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except MemoryError as error:
        logger.error("error: out of memory (%s). Give the job more, or run fewer at once.", error)
        return 1
    except Exception:
        logger.exception("%s failed", planned.rule)
        return 1
    cost = (time.monotonic() - started, peak_mb())
    logger.info("%s is done in %.1f s, with at most %.0f MB", planned.rule, *cost)
    return 0


if __name__ == "__main__":
    given = json.load(sys.stdin)
    start(Path(given.pop("library")))
    status = main(given, *sys.argv[1:])
    gc.freeze()
    sys.exit(status)
