"""The command and the functions outside the checkout, installed from a wheel and from git."""

import os
import re
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from projects import configure, copy_checkout, run, write_models
from samples import CHECKOUT

PIP = [sys.executable, "-m", "pip", "--quiet"]
NO_DOWNLOADS = ["--no-deps", "--no-build-isolation", "--no-index"]
USE_THE_FUNCTIONS = """
import conceptatlas as ca
stored = ca.open_results("out")
assert stored.hierarchy("a").tree.equals(ca.find_hierarchy("a", k=[20, 6]).tree)
assert stored.pair("a", "c").tokens.equals(ca.align("a", "c.txt", k=[3, 10]).tokens)
print(ca.__file__)
"""


def requirement(origin, tmp_path):
    source = copy_checkout(tmp_path / "source")
    if origin == "wheel":
        run([*PIP, "wheel", *NO_DOWNLOADS, "--wheel-dir", tmp_path, source], tmp_path)
        return next(tmp_path.glob("*.whl"))
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        run([*git, *step], source)
    return f"git+{source.as_uri()}"


def install(origin, folder):
    """Return a new environment that has the package, and its site-packages."""
    home = folder / "venv"
    venv.create(home, symlinks=True)
    # Borrow the dependencies. A path in a .pth file does not bring the editable checkout along.
    (site,) = home.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    command = [home / "bin/python", *PIP[1:], "install", "--ignore-installed", "--no-compile"]
    run([*command, *NO_DOWNLOADS, requirement(origin, folder)], folder)
    return home, site


def files_of(site):
    files = (
        path
        for path in site.rglob("*")
        if path.is_file() and not re.search(r"\.dist-info|__pycache__", str(path))
    )
    return {path.relative_to(site): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return install("wheel", tmp_path_factory.mktemp("wheel"))


def test_a_wheel_holds_every_file_of_the_library(installed):
    library = files_of(CHECKOUT / "workflow/conceptatlas")
    assert library.items() <= files_of(installed[1] / "conceptatlas").items()


@pytest.mark.slow
def test_the_tutorials_run_from_a_wheel(installed, tmp_path):
    home, site = installed
    output = run([home / "bin/python", CHECKOUT / "tests/tutorials.py"], tmp_path, env=os.environ)
    assert str(site) in output


@pytest.mark.slow
def test_a_wheel_and_git_install_the_same_package_which_runs_anywhere(installed, tmp_path):
    home, site = installed
    other_home, other_site = install("git", tmp_path / "git")
    assert files_of(site) == files_of(other_site)
    assert "conceptatlas" in run([other_home / "bin/conceptatlas", "--version"], tmp_path)
    python = home / "bin/python"

    elsewhere = tmp_path / "elsewhere"
    write_models(elsewhere)
    (elsewhere / "out").mkdir()
    configure(elsewhere / "out", [])
    command = [home / "bin/conceptatlas", "run", "--model", "a", "--model", "c.txt", "--dir", "out"]
    command += ["communities", "results/alignment/alignment.parquet"]
    assert f"The results are in {elsewhere / 'out/results'}" in run(
        command, elsewhere, env=os.environ
    )
    assert "assemble_report" in run(
        [*command, "all", "-n", "--profile", "slurm"], elsewhere, env=os.environ
    )
    assert (site / "conceptatlas/explorer/site/app.js").is_file()
    assert Path(run([python, "-c", USE_THE_FUNCTIONS], elsewhere).strip()).is_relative_to(site)
