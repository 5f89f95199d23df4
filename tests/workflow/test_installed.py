"""The command and the functions outside the checkout, installed from a wheel and from git."""

import os
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from projects import configure, copy_checkout, run, write_models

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


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_runs_the_workflow_anywhere(tmp_path, origin):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin/python"
    # Borrow the dependencies. A path in a .pth file does not bring the editable checkout along.
    (site,) = home.glob("lib/python*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    install = [python, "-m", "pip", "--quiet", "install", "--ignore-installed", *NO_DOWNLOADS]
    run([*install, requirement(origin, tmp_path)], tmp_path)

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
