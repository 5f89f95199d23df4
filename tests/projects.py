"""A copy of the checkout with tiny models, for running the real workflow."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from conceptatlas.io.tables import read_table
from samples import CHECKOUT, TABLE, clustered, words, write_model, write_vectors

PROJECT_FILES = ("Snakefile", "config.yaml", "pyproject.toml", "README.md", "LICENSE", ".gitignore")
COMMAND = Path(sys.executable).with_name("conceptatlas")
WARM_START = Path(__file__).with_name("warm_start")
NO_REFERENCES = {"names": "none", "places": "none", "wordnet": "none"}
SETTINGS = {
    "hierarchy": {"k": [20, 6]},
    "evaluation": NO_REFERENCES,
    "stability": {"runs": 2},
    "alignment": {"k": [3, 10]},
}


def copy_checkout(target):
    target.mkdir(parents=True, exist_ok=True)
    for name in PROJECT_FILES:
        shutil.copy(CHECKOUT / name, target)
    for name in ("workflow", "envs", "profiles/default"):
        # With the files' dates, so that numba's cache stays valid.
        shutil.copytree(CHECKOUT / name, target / name, dirs_exist_ok=True)
    return target


def write_models(folder):
    """Write the sources a, b and c.txt, which share their tokens, and lone.txt, which does not."""
    for seed, name in enumerate("ab"):
        write_model(folder / name, {TABLE: clustered(300, seed=seed)})
    write_vectors(folder / "c.txt", words(300), clustered(300, seed=2))
    write_vectors(folder / "lone.txt", words(300, "x"), clustered(300, seed=3))


def configure(folder, models, **sections):
    merged = {key: SETTINGS.get(key, {}) | sections.get(key, {}) for key in SETTINGS | sections}
    (folder / "config.yaml").write_text(yaml.safe_dump({"models": models, **merged}))


def run(command, folder, succeeds=True, **options):
    """Run a command and return all that it printed. With an ``env`` of its own, it starts cold."""
    options.setdefault("env", os.environ | {"PYTHONPATH": str(WARM_START)})
    options.setdefault("stdin", subprocess.DEVNULL)
    done = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def snakemake(folder, *arguments, **options):
    return run([Path(sys.executable).with_name("snakemake"), "-c2", *arguments], folder, **options)


def stored_tables(folder):
    """Return the content of every table in a project's results, by its path."""
    results = folder / "results"
    tables = {path: read_table(path).to_pydict() for path in results.rglob("*.parquet")}
    tables |= {path: path.read_bytes() for path in results.rglob("*.csv")}
    assert tables
    return {path.relative_to(results): content for path, content in tables.items()}


def planned(output):
    """Return a dry run's jobs as "rule" or "rule wildcard ...", without the target rules."""
    jobs = set()
    for rule, body in re.findall(r"^(?:local)?rule (\w+):\n((?: +.*\n)+)", output, re.MULTILINE):
        if "output: " in body:
            wildcards = re.search(r"wildcards: (.*)", body)
            jobs.add(" ".join([rule, *re.findall(r"=([^,]+)", wildcards[1] if wildcards else "")]))
    return jobs
