"""Run one rule's script: ``launch.py TASK LOG``, with the job's files as JSON on standard input.

Snakemake's ``script:`` directive is not used. It reruns a rule whenever the script's date changes,
and it lets a conda environment import the host's packages.
"""

import gc
import importlib.util
import json
import logging
import sys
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
    to_file = logging.FileHandler(path, "w", encoding="utf-8", errors="backslashreplace")
    to_file.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    to_terminal = logging.StreamHandler()
    to_terminal.setFormatter(logging.Formatter("[%(job)s] %(message)s", defaults={"job": label}))
    logging.basicConfig(handlers=[to_file, to_terminal])
    logging.captureWarnings(True)
    logger = logging.getLogger("conceptatlas")
    logger.setLevel(logging.INFO)
    return logger


def main(task_json: str, log: str) -> int:
    task, fields = json.loads(task_json), json.load(sys.stdin)
    import_library(Path(fields.pop("library")))
    from conceptatlas.errors import ConceptAtlasError

    job = Job(settings=task["settings"], **fields)
    logger = start_logging(log, " / ".join(job.wildcards.values()) or task["script"])
    try:
        importlib.import_module(task["script"]).main(job)
    except (ConceptAtlasError, OSError) as error:
        logger.error("error: %s", error)
        return 1
    except Exception:
        logger.exception("%s failed", task["script"])
        return 1
    logger.info("%s is done", task["script"])
    return 0


if __name__ == "__main__":
    # Importing numba and pyarrow makes a heap of lasting objects. Collecting among them, while
    # they load and again at exit, would cost each job half a second.
    gc.set_threshold(200_000)
    status = main(*sys.argv[1:])
    gc.freeze()
    sys.exit(status)
