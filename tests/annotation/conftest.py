import shutil
import threading

import pytest

from conceptatlas.annotation.server import Server


@pytest.fixture
def project(whole_study, tmp_path):
    return shutil.copytree(whole_study, tmp_path / "project")


@pytest.fixture
def server(project):
    """A server in this process, which a test can slow down."""
    with Server(project, 0) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.shutdown()
