"""After each kind of failure, the next run gives the tables of an undisturbed one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from projects import (
    WARM_START,
    configure,
    copy_checkout,
    run,
    snakemake,
    stored_tables,
    write_models,
)

SNAKEMAKE = Path(sys.executable).with_name("snakemake")
TARGETS = ("communities", "results/alignment/alignment.parquet")
ONE_HIERARCHY = "results/models/remote/hierarchy.parquet"  # for the runs that must start cold
MODELS = ["a", "lab/remote"]
ACCESS_TOKEN = "hf_" + "Qx7" * 12
# Python imports this in every job. It ends the whole run just before a file gets its name.
KILL_WHILE_WRITING = """
import os, signal, sys

def hook(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith("a/hierarchy.parquet"):
        os.truncate(arguments[0], 100)
        os.killpg(int(os.getsid(0)), signal.SIGKILL)

sys.addaudithook(hook)
"""
NO_NETWORK = """
import sys

def hook(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("this job used the network")

sys.addaudithook(hook)
"""
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount", "bash", "-ec"]
needs_mounts = pytest.mark.skipif(
    not shutil.which("unshare")
    or subprocess.run([*OWN_MOUNTS, "mount -t tmpfs none /mnt"], capture_output=True).returncode,
    reason="this user cannot have mounts of its own",
)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("undisturbed"))
    write_models(folder)
    configure(folder, ["a", {"source": "b", "name": "remote"}])
    snakemake(folder, *TARGETS)
    return stored_tables(folder)


@pytest.fixture
def project(tmp_path, hub):
    folder = copy_checkout(tmp_path / "my study")
    write_models(folder)
    hub.publish("lab/remote", folder / "b")
    configure(folder, MODELS)
    return folder


def with_hook(source, folder):
    (folder / "hook").mkdir()
    (folder / "hook/sitecustomize.py").write_text(source)
    return os.environ | {"PYTHONPATH": str(folder / "hook")}


def test_a_run_killed_while_it_writes(project, undisturbed, tmp_path):
    environment = with_hook(KILL_WHILE_WRITING, tmp_path)
    snakemake(project, *TARGETS, succeeds=False, env=environment, start_new_session=True)
    assert len(list(project.glob("results/models/a/.hierarchy.parquet.*.tmp"))) == 1
    assert not (project / "results/models/a/hierarchy.parquet").exists()
    assert "--unlock" in snakemake(project, *TARGETS, succeeds=False)
    snakemake(project, *TARGETS, "--unlock")
    snakemake(project, *TARGETS)
    assert stored_tables(project) == undisturbed
    assert not list(project.rglob("*.tmp"))


@needs_mounts
@pytest.mark.slow
def test_a_full_disk(project, undisturbed):
    script = """
        mkdir -p results/models && mount -t tmpfs -o size=100k none results/models
        if "$@" > full.txt 2>&1; then exit 1; fi
        mount -o remount,size=50m results/models
        "$@"
        cp -a results/models kept && umount results/models && cp -a kept/. results/models
    """
    run([*OWN_MOUNTS, script, "-", SNAKEMAKE, "-c2", ONE_HIERARCHY], project, env=os.environ)
    snakemake(project, *TARGETS)
    output = (project / "full.txt").read_text()
    assert "could not be written" in output
    assert "free some space and run again" in output
    assert "Traceback" not in output
    assert stored_tables(project) == undisturbed


@needs_mounts
@pytest.mark.slow
def test_a_read_only_install_and_home(project, undisturbed, tmp_path):
    install = copy_checkout(tmp_path / "read only")
    for cache in list(install.rglob("__pycache__")):
        shutil.rmtree(cache)
    script = 'mount --bind "$1" "$1" && mount -o remount,ro,bind "$1" && ! touch "$1/x" && "${@:2}"'
    command = [sys.executable, "-m", "conceptatlas", "run", ONE_HIERARCHY, "--printshellcmds"]
    # Snakemake needs a cache folder, which numba then shares.
    variables = {"PYTHONPATH": install / "workflow", "XDG_CACHE_HOME": tmp_path / "cache"}
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    output = run([*OWN_MOUNTS, script, "-", install, *command], project, env=environment)
    assert f'"library": "{install}/workflow/conceptatlas"' in output
    snakemake(project, *TARGETS)
    assert stored_tables(project) == undisturbed


def test_a_troubled_hub_is_needed_only_by_downloads_and_learns_the_token_alone(
    project, hub, undisturbed
):
    hub.gated.add("lab/remote")
    # huggingface_hub can make one request of its own first.
    hub.token, hub.statuses, hub.ignore_ranges = ACCESS_TOKEN, [503, 429, 500], True
    hooked = {"PYTHONPATH": str(WARM_START), "WARM_HOOK": NO_NETWORK}
    environment = os.environ | hooked | {"HF_TOKEN": ACCESS_TOKEN}
    output = snakemake(project, *TARGETS, "--printshellcmds", env=environment)
    assert all(f"HTTP {status}; trying again" in output for status in (429, 500))
    assert stored_tables(project) == undisturbed
    assert ACCESS_TOKEN not in output
    assert files_with(ACCESS_TOKEN, project) == []


@pytest.mark.parametrize(
    "entry",
    [
        {"source": "a", "tokens": ACCESS_TOKEN},
        f"https://user:{ACCESS_TOKEN[3:]}@127.0.0.1/lab/model",
        f"https://127.0.0.1/vectors.txt?signature={ACCESS_TOKEN[3:]}",
    ],
)
def test_a_secret_in_the_wrong_place_is_not_repeated(project, entry):
    configure(project, [entry])
    output = snakemake(project, succeeds=False)
    assert "The config needs a correction" in output
    assert ACCESS_TOKEN[3:] not in output
    assert files_with(ACCESS_TOKEN[3:], project) == [project / "config.yaml"]


def files_with(secret, folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if secret.encode() in path.read_bytes()]


@pytest.mark.slow
def test_a_damaged_download_and_a_bad_model_among_good_ones(project, undisturbed):
    snakemake(project, "resources/hub/models/remote.json")
    (table,) = project.glob("resources/hub/*/*/*.raw")
    table.write_bytes(table.read_bytes()[::-1])
    (project / "bad.txt").write_text("the 0.1 0.2\nof 0.3\n")
    configure(project, [*MODELS, "bad.txt"])
    output = snakemake(project, *TARGETS, "--keep-going", succeeds=False)
    assert f"is damaged ({table.name}). Run again" in output
    assert (project / "results/models/a/hierarchy.parquet").is_file()

    output = snakemake(project, *TARGETS, "--keep-going", succeeds=False)
    assert "bad.txt, line 2" in output.rpartition("read_embeddings/bad.log:")[2]
    assert "The summaries wait for 'bad'" in output
    assert (project / "results/alignment/pairs/a/remote/scores.parquet").is_file()
    configure(project, MODELS)
    assert "rule build_hierarchy" not in snakemake(project, *TARGETS)
    assert stored_tables(project) == undisturbed
