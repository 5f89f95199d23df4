"""Run one rule's script: ``launch.py TASK LOG``, with the job's files as JSON on standard input.

Snakemake's ``script:`` directive is not used. It reruns a rule whenever the script's date changes,
and it lets a conda environment import the host's packages.
"""

import gc
import importlib.util
import json
import logging
import resource
import sys
import time
from pathlib import Path

from job import Job


def import_library(folder: Path) -> None:
    """Import the package alone. Its parent folder can be the host's whole site-packages."""
    spec = importlib.util.spec_from_file_location("conceptatlas", folder / "__init__.py")
    if spec is None or spec.loader is None:
        raise ImportError(f"no package in {folder}")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[spec.name])


def start_logging(path: str, label: str) -> logging.Logger:
    """Log to the job's file, and to the terminal, where the lines show progress."""
    from conceptatlas.redaction import redacted

    class Formatter(logging.Formatter):
        def format(self, record: logging.LogRecord) -> str:
            return redacted(super().format(record))

    logging.raiseExceptions = False  # on a full disk, the terminal still gets the message
    to_file = logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace")
    to_file.setFormatter(Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setFormatter(Formatter("[%(job)s] %(message)s", defaults={"job": label}))
    to_terminal.setLevel(logging.INFO)
    logging.basicConfig(handlers=[to_file, to_terminal])
    logging.captureWarnings(True)
    logger = logging.getLogger("conceptatlas")
    logger.setLevel(logging.DEBUG)
    return logger


def peak_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e6


def main(task_json: str, log: str) -> int:
    task, fields, started = json.loads(task_json), json.load(sys.stdin), time.monotonic()
    import_library(Path(fields.pop("library")))
    from conceptatlas.errors import ConceptAtlasError

    size = fields.pop("size")
    job = Job(settings=task["settings"], code=task["code"], **fields)
    names = [name.removeprefix("-") for name in job.wildcards.values() if name]
    logger = start_logging(log, " / ".join(names) or task["script"])
    logger.debug("size: %s", json.dumps(size))
    try:
        importlib.import_module(task["script"]).main(job)
    except (ConceptAtlasError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except MemoryError as error:
        logger.error("error: out of memory (%s). Give the job more, or run fewer at once.", error)
        return 1
    except Exception:
        logger.exception("%s failed", task["script"])
        return 1
    cost = (time.monotonic() - started, peak_mb())
    logger.info("%s is done in %.1f s, with at most %.0f MB", task["script"], *cost)
    return 0


if __name__ == "__main__":
    # Importing numba and pyarrow makes a heap of lasting objects. Collecting among them, while
    # they load and again at exit, would cost each job half a second.
    gc.set_threshold(200_000)
    status = main(*sys.argv[1:])
    gc.freeze()
    sys.exit(status)
