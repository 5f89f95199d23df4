"""Whether a GPU is here, and whether a library can really compute on it."""

import ctypes
import subprocess
import sys
from functools import cache

_TRIALS = {
    "faiss_gpu": """
import faiss, numpy
rows, resources = numpy.ones((64, 64), "float32"), faiss.StandardGpuResources()
index = faiss.index_cpu_to_gpu(resources, 0, faiss.IndexFlatIP(64))
index.add(rows)
index.search(rows, 2)
""",
    "torch_cuda": """
import torch
rows = torch.ones(64, 64, device="cuda")
(rows @ rows).topk(2).values.cpu()
""",
}
_SECONDS = 180


def has_cuda_device() -> bool:
    """Ask the driver directly, which saves seconds of importing torch on a machine without one."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    return driver.cuInit(0) == driver.cuDeviceGetCount(ctypes.byref(count)) == 0 < count.value


@cache
def gpu_fault(backend: str) -> str | None:
    """Try it in another process: with an old driver or card, FAISS aborts the one that it is in."""
    command = [sys.executable, *["-E", "-s"] * sys.flags.no_user_site, "-c", _TRIALS[backend]]
    try:
        trial = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        return f"it gave no answer in {_SECONDS} s"
    lines = [f"it ended with status {trial.returncode}", *trial.stderr.strip().splitlines()]
    return lines[-1][:200] if trial.returncode else None
