"""Requests to the Hugging Face hub: byte ranges, retries, and refusals explained."""

import io
import logging
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import requests
from huggingface_hub import constants, hf_hub_url
from huggingface_hub.utils import build_hf_headers, parse_ratelimit_headers

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.web import Session

logger = logging.getLogger(__name__)

RETRY_WAITS = (1, 2, 4, 8, 16)
COMMIT = re.compile(r"[0-9a-f]{40}")
_LONGEST_WAIT = 300
_TIMEOUT = (10, max(120, constants.HF_HUB_DOWNLOAD_TIMEOUT))  # to connect, and between two reads
_CHUNK_BYTES = 2**18
_CHECKSUM = re.compile(r'(?:W/)?"?([0-9a-f]{40}|[0-9a-f]{64})"?')
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")


class _Passing(Exception):
    """A fault that another try may get past."""

    def __init__(self, reason: str, wait: float = 0) -> None:
        super().__init__(reason)
        self.wait = wait


class _Retries:
    """Swallow passing faults, and wait longer after each, until too many come in a row."""

    def __init__(self, repo: str, waits: tuple[float, ...]) -> None:
        self.repo, self.waits, self.failures = repo, waits, 0

    @contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except (_Passing, requests.RequestException) as error:
            # The text of a requests error can hold a signed address, so only its kind is shown.
            reason = str(error) if isinstance(error, _Passing) else type(error).__name__
            if self.failures == len(self.waits):
                raise ConceptAtlasError(
                    f"The hub did not deliver {self.repo} ({reason}). Check the connection and run "
                    "again: the download resumes. Or give a local model folder as the source."
                ) from None
            wait = min(max(self.waits[self.failures], getattr(error, "wait", 0)), _LONGEST_WAIT)
            logger.warning("%s: %s; trying again in %g s", self.repo, reason, wait)
            self.failures += 1
            time.sleep(wait)


class HubClient:
    """Access to one model repository."""

    def __init__(self, repo: str) -> None:
        self.repo = repo
        self._session = Session()
        self._sizes: dict[str, int] = {}
        self.checksums: dict[str, str | None] = {}  # of the files that were asked for

    def close(self) -> None:
        self._session.close()

    def resolve(self, revision: str, *, patient: bool = True) -> tuple[str, list[str]]:
        """Return the commit that ``revision`` stands for, and the names of its files."""
        url = f"{constants.ENDPOINT}/api/models/{self.repo}/revision/{quote(revision, safe='')}"
        retries = _Retries(self.repo, RETRY_WAITS if patient else ())
        while True:
            with retries.attempt(), self._get(url, {}) as response:
                info = response.json()
                if not isinstance(info, dict) or not COMMIT.fullmatch(str(info.get("sha"))):
                    raise _Passing("its answer names no commit")
                return info["sha"], [file["rfilename"] for file in info.get("siblings") or []]

    def size(self, commit: str, name: str) -> int:
        if name not in self._sizes:
            b"".join(self.stream(commit, name, 0, 1))
        return self._sizes[name]

    def stream(self, commit: str, name: str, start: int, stop: int) -> Iterator[bytes]:
        """Yield a file's bytes from ``start`` to ``stop`` or its end, resuming after any break."""
        url = hf_hub_url(self.repo, name, revision=commit)
        retries = _Retries(self.repo, RETRY_WAITS)
        while start < min(stop, self._sizes.get(name, stop)):
            wanted = {"Range": f"bytes={start}-{stop - 1}", "Accept-Encoding": "identity"}
            with retries.attempt(), self._get(url, wanted) as response:
                position, self._sizes[name] = _extent(response, start)
                self.checksums[name] = _checksum(response)
                stop = min(stop, self._sizes[name])
                for chunk in response.iter_content(_CHUNK_BYTES) if start < stop else ():
                    # A server that ignores ranges starts at the file's first byte.
                    part = chunk[max(0, start - position) : stop - position]
                    position += len(chunk)
                    if part:
                        start += len(part)
                        retries.failures = 0
                        yield part
                    if position >= stop:
                        break
                if start < stop:
                    raise _Passing("the transfer broke off")

    def _get(self, url: str, headers: dict[str, str]) -> Any:
        if constants.HF_HUB_OFFLINE:
            raise ConceptAtlasError(
                f"{self.repo} is not fully downloaded, and HF_HUB_OFFLINE is set. Run once with "
                "network access, or give a local model folder as the source."
            )
        headers = build_hf_headers(library_name="conceptatlas") | headers
        response = self._session.get(url, headers=headers, stream=True, timeout=_TIMEOUT)
        if response.status_code in (200, 206, 416):
            return response
        response.close()
        if response.status_code in (408, 429) or response.status_code >= 500:
            raise _Passing(f"HTTP {response.status_code}", _asked_wait(response))
        raise ConceptAtlasError(self._explain(response))

    def _explain(self, response: Any) -> str:
        page = f"https://huggingface.co/{self.repo}"
        log_in = "log in with 'hf auth login' or set HF_TOKEN"
        code = response.headers.get("X-Error-Code")
        if code == "GatedRepo":
            return f"{self.repo} is gated. Ask for access at {page}, then {log_in}."
        if code == "RevisionNotFound":
            return f"{self.repo} has no such revision. Set 'revision' to a branch, tag or commit."
        if response.status_code == 403:
            return (
                f"Access to {self.repo} was refused (HTTP 403). If it is gated, ask for access at "
                f"{page} and {log_in}. Otherwise check the id, and any proxy's rules."
            )
        return (
            f"'{self.repo}' is no local folder, and the hub does not offer it (HTTP "
            f"{response.status_code}). Check the spelling. If the model is private, {log_in}."
        )


def _asked_wait(response: Any) -> int:
    if response.status_code == 429 and (limit := parse_ratelimit_headers(response.headers)):
        return limit.reset_in_seconds + 1
    wait = response.headers.get("Retry-After", "")
    return int(wait) if wait.isdigit() else 0


def _checksum(response: Any) -> str | None:
    """Return the hub's SHA-256 or git hash of a whole file. A storage host's tags are neither."""
    for step in (*response.history, response):
        if urlsplit(step.url).netloc != urlsplit(constants.ENDPOINT).netloc:
            break
        tag = step.headers.get("X-Linked-Etag") or (step is response and step.headers.get("ETag"))
        if found := _CHECKSUM.fullmatch(tag or ""):
            return found[1]
    return None


def _extent(response: Any, start: int) -> tuple[int, int]:
    """Return where in the file the body begins, and the file's size."""
    content_range = response.headers.get("Content-Range", "")
    if response.status_code == 416:  # the range begins past the end
        size = content_range.rpartition("/")[2]
        return start, min(start, int(size)) if size.isdigit() else start
    if response.status_code == 200 and response.headers.get("Content-Length", "").isdigit():
        return 0, int(response.headers["Content-Length"])
    if (found := _CONTENT_RANGE.fullmatch(content_range)) and int(found[1]) <= start:
        return int(found[1]), int(found[2])
    raise _Passing("it sent other bytes than were asked for")


class RemoteFile(io.RawIOBase):
    """A file on the hub as a seekable stream; each read is one range request."""

    def __init__(self, client: HubClient, commit: str, name: str) -> None:
        self._client, self._commit, self._name = client, commit, name
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if whence == io.SEEK_END:
            offset += self._client.size(self._commit, self._name)
        elif whence == io.SEEK_CUR:
            offset += self._position
        if offset < 0:
            raise OSError("seek before the start of the file")
        self._position = offset
        return offset

    def readinto(self, buffer: Any) -> int:
        stop = self._position + len(buffer)
        content = b"".join(self._client.stream(self._commit, self._name, self._position, stop))
        buffer[: len(content)] = content
        self._position += len(content)
        return len(content)
