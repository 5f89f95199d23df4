"""Compiled kernels, and the threads that run them.

Kernels release the GIL and run in plain threads. Numba's own thread pool is not used: it compiles
slowly, and it is not safe to enter from several threads or after a fork.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numba
from threadpoolctl import ThreadpoolController

from conceptatlas.core.errors import ConceptAtlasError

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile ``function`` with strict IEEE arithmetic, and cache the machine code on disk.

    Numba notices edits only to a kernel's own file, so kernels that call each other share a file.
    """
    try:
        return numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # no writable cache folder
        return numba.njit(function, nogil=True, error_model="numpy")


def thread_count(threads: int | None) -> int:
    """Return ``threads``, or for None the number of cores that this process may use."""
    if threads is None:
        has_affinity = hasattr(os, "sched_getaffinity")
        return len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if not isinstance(threads, int) or threads < 1:
        raise ConceptAtlasError(f"threads is {threads!r}. Give a whole number from 1, or None.")
    return threads


def map_threads(
    function: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    """Apply ``function`` to each item, and return the results in the items' order."""
    # Our threads share out the work, so the matrix library must not start more of its own.
    with _thread_pools().limit(limits=1, user_api="blas"):
        if threads == 1 or len(items) <= 1:
            return [function(item) for item in items]
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(function, items))
        finally:
            pool.shutdown(cancel_futures=True)


def blocks(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut ``range(start, stop)`` into slices of at most ``size``."""
    return [slice(first, min(first + size, stop)) for first in range(start, stop, size)]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
