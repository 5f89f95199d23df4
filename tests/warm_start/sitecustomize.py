"""Python imports this as it starts. Snakemake and its jobs hand over to the server beside it.

Their imports would otherwise be most of the tests' time. Downloads start cold, since the hub's
client reads its environment as it is imported.
"""

import os
import sys

COMMAND = " ".join(sys.orig_argv[:4])
IS_JOB = "scripts/launch.py" in COMMAND and "logs/download_" not in COMMAND

if IS_JOB or "bin/snakemake" in COMMAND or "-m snakemake" in COMMAND:
    import json
    import socket

    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ["WARM_START"])
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(json.dumps([sys.orig_argv[1:], os.getcwd(), dict(os.environ)]).encode())  # noqa: PTH109
        server.shutdown(socket.SHUT_WR)
        os._exit((server.recv(1) or b"\1")[0])
