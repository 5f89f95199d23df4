"""Start jobs as forks of one process, so that a run imports each module once.

``forks.py FAMILY LIBRARY`` serves the socket on its standard input until that closes. Each message
names a rule and carries a socket of the job's own. On that, the job reads what `launch` needs,
and answers with its process id and then its exit status.
"""

import gc
import json
import logging
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import launch

# What scripts and their libraries import only once they run.
_TABLES = "conceptatlas.pipeline.receipts pyarrow.parquet pandas"
_IMPORTED_LATE = {
    "downloads": "",
    "tables": _TABLES,
    "models": f"{_TABLES} torch._dynamo transformers.modeling_layers transformers.masking_utils "
    "transformers.models.auto.modeling_auto transformers.models.auto.tokenization_auto",
}
_IMPORTED_MEANWHILE = ["conceptatlas.evaluation.partitions", "conceptatlas.communities.runs"]
_THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")]


def prepare(modules: list[str]) -> None:
    for module in modules:
        with suppress(Exception):  # the job meets the same error, and logs it
            import_module(module)
    if "numba" in sys.modules:
        # Numba otherwise builds this as each job loads its first kernel.
        import_module("numba.core.registry").cpu_target.target_context.refresh()
    gc.freeze()


def take_threads(count: int) -> None:
    """Libraries that are loaded already have read the environment."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(count)))
    import_module("threadpoolctl").threadpool_limits(count)
    for name, setter in (("torch", "set_num_threads"), ("pyarrow", "set_cpu_count")):
        if name in sys.modules:
            getattr(sys.modules[name], setter)(count)


def run(descriptor: int) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    with socket.socket(fileno=descriptor).makefile("rw") as channel:
        print(os.getpid(), file=channel, flush=True)
        fields, settings, log, os.environ["TMPDIR"] = json.loads(channel.readline())
        tempfile.tempdir = None
        del fields["library"]
        take_threads(fields["threads"])
        status = launch.main(fields, settings, log)
        logging.shutdown()
        sys.stdout.flush()
        print(status, file=channel, flush=True)
        channel.read()  # stay until the run has measured this process for the last time


def serve(family: str, library: str) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    launch.start(Path(library))
    prepare(_IMPORTED_LATE[family].split())
    requests = socket.socket(fileno=0)
    while (request := socket.recv_fds(requests, 100, 1))[0]:
        rule, (descriptor,), *_ = request
        prepare([rule.decode()])
        if not os.fork():
            try:
                run(descriptor)
            except Exception:
                logging.exception("%s could not start", rule.decode())
            finally:
                os._exit(0)
        os.close(descriptor)
        prepare(_IMPORTED_MEANWHILE * (family != "downloads"))


if __name__ == "__main__":
    serve(*sys.argv[1:])
    os._exit(0)  # unloading torch takes a second
