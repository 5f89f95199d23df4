import logging
import sys

import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.core import gpu
from conceptatlas.search import backends, cpu_backend, faiss_backend, torch_backend


@pytest.mark.parametrize(
    ("device", "faiss_sees_it", "torch_sees_it", "name", "module"),
    [
        (True, True, True, "faiss_gpu", faiss_backend),
        (True, False, True, "torch_cuda", torch_backend),
        (True, False, False, "cpu", cpu_backend),
        (False, True, True, "cpu", cpu_backend),
    ],
)
def test_auto_takes_faiss_then_torch_then_the_cpu_and_logs_it(
    monkeypatch, caplog, device, faiss_sees_it, torch_sees_it, name, module
):
    monkeypatch.setattr(backends, "has_cuda_device", lambda: device)
    monkeypatch.setattr(backends, "gpu_fault", lambda name: None)
    monkeypatch.setattr(faiss_backend, "gpu_count", lambda: faiss_sees_it)
    monkeypatch.setattr(torch_backend, "gpu_count", lambda: torch_sees_it)
    with caplog.at_level(logging.INFO):
        chosen = backends.choose_backend("auto")
    assert getattr(chosen, "func", chosen) is module.propose
    assert f"search back end: {name} (auto" in caplog.text


def test_a_named_gpu_backend_never_falls_back(monkeypatch):
    monkeypatch.setattr(torch_backend, "gpu_count", lambda: False)
    with pytest.raises(ConceptAtlasError, match=r"torch_cuda finds no GPU.*'cpu'"):
        backends.choose_backend("torch_cuda")


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.delitem(sys.modules, faiss_backend.__name__)
    monkeypatch.setitem(sys.modules, "faiss", None)
    with pytest.raises(ConceptAtlasError, match="'gpu' extra"):
        backends.choose_backend("faiss_gpu")


def test_shards_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch_backend, "gpu_count", lambda: 3)
    chosen = (backends.choose_backend("torch_cuda", turn) for turn in range(5))
    assert [backend.keywords["gpu"] for backend in chosen] == [0, 1, 2, 0, 1]


def test_a_library_that_aborts_on_the_gpu_is_passed_over(monkeypatch):
    monkeypatch.setattr(backends, "has_cuda_device", lambda: True)
    monkeypatch.setattr(backends, "gpu_fault", gpu.gpu_fault.__wrapped__)
    monkeypatch.setattr(torch_backend, "gpu_count", lambda: 1)
    trials = {"faiss_gpu": "import os; os.kill(os.getpid(), 9)", "torch_cuda": "pass"}
    monkeypatch.setattr(gpu, "_TRIALS", trials)
    assert backends.choose_backend("auto").func is torch_backend.propose
    with pytest.raises(ConceptAtlasError, match=r"fails on this GPU .*status -9"):
        backends.choose_backend("faiss_gpu")
