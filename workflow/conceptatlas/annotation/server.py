"""The web server of ``conceptatlas annotate``.

It listens on loopback only. Data goes only to requests that carry the project's key in a header,
which other sites cannot know or send, and that name this machine, which a rebound address does not.
"""

import hmac
import json
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from conceptatlas.annotation.session import NotSaved, Session
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import drafted, write_whole
from conceptatlas.io.ownership import is_bookkeeping
from conceptatlas.layers.answers import FOLDER

_PAGE, _EXPLORER = Path(__file__).with_name("page"), Path(__file__).parents[1] / "explorer/site"
_FILES = {
    **{f"/{path.name}": path for path in _PAGE.iterdir()},
    **{f"/explorer/site/{name}": _EXPLORER / name for name in ("elements.js", "style.css")},
    "/": _PAGE / "index.html",
}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_QUESTIONS = {
    "collection": ("collection", "annotator"),
    "clouds": ("collection", "keys"),
    "words": ("collection", "key"),
    "sentences": ("collection", "key", "word"),
}
_LOOPBACK = ("127.0.0.1", "localhost")
_MOST_BYTES, _MOST_BYTES_SKIPPED = 2**16, 2**26


class Server(ThreadingHTTPServer):
    def __init__(self, project: Path, port: int) -> None:
        self.session = Session(project)
        self.key, self.project = (_token(project / FOLDER / name) for name in (".key", ".project"))
        try:
            super().__init__((_LOOPBACK[0], port), _Handler)
        except (OSError, OverflowError) as error:
            raise ConceptAtlasError(
                f"Port {port} cannot be used ({error}). Give another with --port."
            ) from error

    @property
    def address(self) -> str:
        # A browser keeps what follows the # to itself.
        return f"http://{_LOOPBACK[0]}:{self.server_port}/#key={self.key}"


def _token(path: Path) -> str:
    """It outlasts a restart, so that a page that is still open can hand in what it holds."""
    if not path.is_file() or not path.read_text("ascii").strip():
        if not (ignored := path.with_name(".gitignore")).exists():
            write_whole(ignored, b".key\n.project\n")
        with drafted(path, is_bookkeeping) as draft, open(draft, "w", opener=_private) as stream:
            stream.write(secrets.token_hex(16))
    return path.read_text("ascii").strip()


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 30

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        name, given = url.path.removeprefix("/api/"), dict(parse_qsl(url.query))
        if url.path in _FILES and self._names_this_machine():
            file = _FILES[url.path]
            self._send(HTTPStatus.OK, file.read_bytes(), _TYPES[file.suffix])
        elif name == "project":
            self._answer(lambda: self.server.project)
        elif name in _QUESTIONS:
            arguments = [given.get(key, "") for key in _QUESTIONS[name]]
            self._answer(lambda: getattr(self.server.session, name)(*arguments))
        else:
            self._fail(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        url, length = urlsplit(self.path), self.headers.get("Content-Length", "")
        is_number = length.isascii() and length.isdecimal()
        if url.path == "/api/answer" and is_number and float(length) <= _MOST_BYTES:
            body, given = self.rfile.read(int(float(length))), dict(parse_qsl(url.query))
            self._answer(lambda: self._save(given, body))
            return
        is_large = is_number and float(length) > _MOST_BYTES
        status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE if is_large else HTTPStatus.BAD_REQUEST
        self._fail(status, f"Send one answer to /api/answer, of up to {_MOST_BYTES} bytes.")
        # Closing on unread bytes would reset the connection before the reply is read.
        self.connection.settimeout(1)
        with suppress(OSError):
            self.rfile.read(_MOST_BYTES_SKIPPED)

    def _save(self, given: dict[str, str], body: bytes) -> None:
        if given.get("project", self.server.project) != self.server.project:
            raise NotSaved("Another project is served at this address now.")
        self.server.session.save(given.get("collection", ""), json.loads(body))

    def _names_this_machine(self) -> bool:
        """Any port will do, since an SSH tunnel can have another."""
        return self.headers.get("Host", "").rsplit(":", 1)[0].lower() in _LOOPBACK

    def _answer(self, work: Callable[[], Any]) -> None:
        ours = f"http://{self.headers.get('Host')}"
        if not (
            self._names_this_machine()
            and self.headers.get("Origin", ours) == ours
            and hmac.compare_digest(
                self.headers.get("X-Key", "").encode(), self.server.key.encode()
            )
        ):
            self._fail(HTTPStatus.FORBIDDEN, "Open the address that 'conceptatlas annotate' shows.")
            return
        try:
            content = json.dumps(work()).encode()
        except NotSaved as error:
            self._fail(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except (ConceptAtlasError, OSError, ValueError, RecursionError) as error:
            self._fail(HTTPStatus.BAD_REQUEST, str(error))
        else:
            self._send(HTTPStatus.OK, content, "application/json")

    def _fail(self, status: HTTPStatus, message: str) -> None:
        self._send(status, json.dumps({"error": message}).encode(), "application/json")

    def _send(self, status: HTTPStatus, content: bytes, kind: str) -> None:
        self.send_response(status)
        about = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(content))}
        about["X-Port"] = str(self.server.server_port)
        for name, value in (_HEADERS | about).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page gave up waiting, and will ask again
            super().handle()

    def log_message(self, format: str, *arguments: Any) -> None:
        """Requests would scroll the address out of the terminal."""
