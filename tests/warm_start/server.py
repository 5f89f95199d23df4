"""Import the heavy dependencies once, and fork for each process that sitecustomize.py hands over.

Nothing of conceptatlas is imported here, so each process still runs its own copy of the code.
"""

import gc
import importlib
import json
import logging
import os
import runpy
import signal
import socket
import sys
import traceback
from pathlib import Path

MODULES = """
    snakemake.cli snakemake.workflow pulp pandas pyarrow.compute pyarrow.parquet scipy.stats
    sklearn.linear_model sklearn.metrics numba matplotlib.figure matplotlib.backends.backend_pdf
    matplotlib.backends.backend_agg pydantic clevercsv xopen rich.live torch.optim
    transformers.trainer transformers.models.auto.modeling_auto
    transformers.models.auto.tokenization_auto transformers.models.bert.modeling_bert
    faker.providers.person countrystatecity_countries spylls.hunspell wordfreq
"""


def run(connection):
    _, streams, *_ = socket.recv_fds(connection, 1, 3)
    arguments, folder, environment = json.load(connection.makefile())
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    exec(environment.get("WARM_HOOK", ""), {})
    if "-m" in arguments[:2]:
        sys.argv = arguments[arguments.index("-m") + 1 :]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = arguments, str(Path(arguments[0]).parent)
        runpy.run_path(sys.argv[0], run_name="__main__")


def serve(address):
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(address)
    listener.listen(64)
    for module in MODULES.split():
        importlib.import_module(module)
    sys.modules["numba"].njit(lambda values: values.sum())(sys.modules["numpy"].ones(1))
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as connection:
            if os.fork():
                continue
            status = 0
            try:
                run(connection)
            except SystemExit as stop:
                status = stop.code or 0
            except BaseException:
                status = 1
                traceback.print_exc()
            logging.shutdown()
            sys.stdout.flush()
            sys.stderr.flush()
            connection.send(bytes([status]))
            os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1])
