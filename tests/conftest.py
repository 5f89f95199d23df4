import gc
import os
import subprocess
import sys
import tempfile
import threading
import time
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import pytest
from filelock import FileLock
from huggingface_hub import constants
from hypothesis import HealthCheck, settings

import shortcut_model
import whole
from browser import CHROMIUM, chromium
from conceptatlas import find_hierarchy
from conceptatlas.embeddings import hub_client
from fake_hub import FakeHub
from projects import WARM_START
from samples import clustered
from tiny_models import write_audited_model

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
# As in a job: beside torch's heap, the default makes reading WordNet three times as slow.
gc.set_threshold(200_000)


def pytest_sessionstart(session):
    """Compile the kernels once, for each copy of the checkout, and start the warm server."""
    if hasattr(session.config, "workerinput"):
        return
    folder = tempfile.TemporaryDirectory(prefix="warm")  # a socket's path must be short
    os.environ["WARM_START"] = f"{folder.name}/socket"
    server = subprocess.Popen([sys.executable, WARM_START / "server.py", os.environ["WARM_START"]])
    session.config.add_cleanup(folder.cleanup)
    session.config.add_cleanup(server.kill)
    find_hierarchy(clustered(), k=[20, 6])
    while not Path(os.environ["WARM_START"]).exists() and server.poll() is None:
        time.sleep(0.01)


def shared_project(tmp_path_factory, name, build):
    """Build a project once for all workers."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with FileLock(f"{folder}.lock"):
        if not (folder / "output.txt").exists():
            build(folder)
    return folder


@pytest.fixture(scope="session")
def whole_study(tmp_path_factory):
    """One finished project in which nearly every rule has run."""
    return shared_project(tmp_path_factory, "whole", whole.build)


@pytest.fixture(scope="session")
def shortcut_study(tmp_path_factory):
    """One finished project that finds a planted shortcut, and edits its whole concept."""
    return shared_project(tmp_path_factory, "shortcut", shortcut_model.build)


@pytest.fixture(scope="session")
def audited(tmp_path_factory):
    """Give the folder of a tiny model with the head that is asked for."""
    return cache(lambda head: write_audited_model(tmp_path_factory.mktemp("audited"), head))


@pytest.fixture(scope="module")
def few_other_words():
    """Encoding all the common words would take longer than an edit of a tiny model."""
    words = dict.fromkeys(["iraqi", "nepali"], 1e-6) | dict.fromkeys(["ice", "inland"], 1e-4)
    with patch("conceptatlas.editing.rows.common_words", lambda count, language: words):
        yield


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback, with empty caches, no access token and no waits between tries."""
    server = FakeHub()
    template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", server.url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hf" / "hub"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "hf" / "assets"))
    monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "hf" / "token"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hub_client, "RETRY_WAITS", (0, 0, 0))
    monkeypatch.delenv("HF_TOKEN", raising=False)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with chromium() as running:
        yield running


@pytest.fixture
def address(tmp_path):
    """A web server on loopback that serves the test's folder."""
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()
