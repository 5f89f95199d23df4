"""A model hub on loopback that serves folders, counts bytes, and misbehaves on request."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits = {}  # (repo, commit) -> folder
        self.branches = {}  # (repo, branch) -> commit
        self.gated = set()
        self.token = "secret"
        self.requests = []
        self.bytes_sent = 0
        self.statuses = []  # answered in turn, before any real answer
        self.refusal_headers = {}
        self.logins = []
        self.ignore_ranges = False
        self.cut_after = None  # bytes of a body, after which the connection drops
        self.fail_from = None  # once this many bytes are sent, every answer is an error
        self.garbled = {}  # file name -> how many of its transfers arrive with a wrong last byte
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, repo, folder, commit="a" * 40, branch="main"):
        self.commits[repo, commit] = folder
        self.branches[repo, branch] = commit

    def handle_error(self, request, client_address):
        """A client may hang up once it has the bytes that it wanted."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.logins.append(self.headers["Authorization"])
        if hub.statuses:
            return self.answer(hub.statuses.pop(0), headers=hub.refusal_headers)
        if hub.fail_from is not None and hub.bytes_sent >= hub.fail_from:
            return self.answer(503)
        listing = re.fullmatch(r"/api/models/(.+)/(?:revision|tree)/([^?]+).*", self.path)
        download = re.fullmatch(r"/(.+)/resolve/(\w+)/(.+)", self.path)
        if not (listing or download):
            return self.answer(404)
        repo, revision = map(unquote, (listing or download).groups()[:2])
        commit = hub.branches.get((repo, revision), revision)
        if (
            repo in hub.gated
            and download
            and self.headers["Authorization"] != f"Bearer {hub.token}"
        ):
            return self.answer(401, headers={"X-Error-Code": "GatedRepo"})
        if not any(known == repo for known, _ in hub.commits):
            return self.answer(401, headers={"X-Error-Code": "RepoNotFound"})
        if (repo, commit) not in hub.commits:
            return self.answer(404, headers={"X-Error-Code": "RevisionNotFound"})
        folder = hub.commits[repo, commit]
        self.commit = commit
        files = {own.relative_to(folder).as_posix(): own for own in folder.rglob("*.*")}
        if listing and "/tree/" in self.path:
            entries = [
                {"type": "file", "path": name, "size": file.stat().st_size, "oid": "0" * 40}
                for name, file in files.items()
            ]
            return self.answer(200, json.dumps(entries).encode())
        if listing:
            siblings = [{"rfilename": name} for name in files]
            return self.answer(200, json.dumps({"sha": commit, "siblings": siblings}).encode())
        return self.send_file(folder / unquote(download[3]))

    do_HEAD = do_GET

    def send_file(self, path):
        content = path.read_bytes()
        # As on the hub: large files go by their SHA-256, and the others by git's hash.
        blob = f"blob {len(content)}\0".encode() + content
        tag = {"ETag": f'"{hashlib.sha1(blob).hexdigest()}"'}
        if path.suffix != ".json":
            tag = {"X-Linked-Etag": f'"{hashlib.sha256(content).hexdigest()}"'}
        tag["X-Repo-Commit"] = self.commit
        if self.server.ignore_ranges or self.command == "HEAD":
            return self.answer(200, content, tag)
        first, last = map(int, re.findall(r"\d+", self.headers["Range"] or f"0-{len(content)}"))
        if first >= len(content):
            return self.answer(416, headers={"Content-Range": f"bytes */{len(content)}"})
        last = min(last, len(content) - 1)
        if last == len(content) - 1 and self.server.garbled.get(path.name):
            self.server.garbled[path.name] -= 1
            content = content[:-1] + bytes([content[-1] ^ 1])
        extent = tag | {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
        return self.answer(206 if self.headers["Range"] else 200, content[first : last + 1], extent)

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        sent = b"" if self.command == "HEAD" else body[: self.server.cut_after]
        self.server.bytes_sent += len(sent)
        self.wfile.write(sent)

    def log_message(self, *arguments):
        pass
