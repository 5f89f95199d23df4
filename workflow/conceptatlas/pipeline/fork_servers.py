"""The run's side of scripts/forks.py: a server for each family of jobs, started on demand."""

import json
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from conceptatlas.core.gpu import has_cuda_device


class ForkServers:
    def __init__(self, script: Path) -> None:
        self._script, self._lock = script, threading.Lock()
        self._servers: dict[str, tuple[socket.socket, subprocess.Popen[bytes]]] = {}

    @staticmethod
    def can_fork(family: str) -> bool:
        """Neither CUDA nor the system libraries of macOS survive a fork."""
        return sys.platform == "linux" and not (family == "models" and has_cuda_device())

    def start(self, family: str) -> socket.socket:
        with self._lock:
            if family not in self._servers:
                ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
                library = Path(__file__).parents[1]
                with theirs:
                    server = subprocess.Popen(
                        [sys.executable, self._script, family, library],
                        stdin=theirs.fileno(),
                        env=os.environ | {"OMP_NUM_THREADS": "1"},  # a fork keeps no threads
                    )
                self._servers[family] = ours, server
        return self._servers[family][0]

    def run(
        self,
        family: str,
        rule: str,
        request: list[Any],
        measured: Callable[[int], AbstractContextManager[Any]],
    ) -> bool | None:
        """Return whether the job succeeded, or None if the server is gone and it never started."""
        ours, theirs = socket.socketpair()
        with theirs, suppress(OSError):
            socket.send_fds(self.start(family), [rule.encode()], [theirs.fileno()])
        with ours, ours.makefile("rw") as channel:
            if not (process := channel.readline()):
                return None
            with measured(int(process)):
                print(json.dumps(request), file=channel, flush=True)
                return channel.readline() == "0\n"
