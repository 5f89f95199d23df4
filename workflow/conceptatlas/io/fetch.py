"""Downloading one file of a data set, and making sure that it is the one meant."""

import hashlib
import logging
import re
from pathlib import Path
from typing import BinaryIO

import requests
from huggingface_hub import constants
from huggingface_hub.utils import build_hf_headers
from requests.adapters import Retry

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import write_record, written_whole
from conceptatlas.io.limits import MAX_BENCHMARK_BYTES
from conceptatlas.io.ownership import is_bookkeeping
from conceptatlas.io.web import Session

logger = logging.getLogger(__name__)

RETRIES = Retry(total=4, backoff_factor=1, status_forcelist=(408, 429, 500, 502, 503, 504))
_TIMEOUTS = (10, 120)
_INSTEAD = "Run again, or download the file yourself and give its path in the config."
_ON_THE_HUB = re.compile(r"https://(?:huggingface|hf)\.co/(.+?)/resolve/([^/]+)/(.+)")


def fetch(url: str, sha256: str | None, target: Path) -> None:
    """Download ``url`` to ``target``, and check its SHA-256.

    If no hash is known, that of the first download is recorded, and later downloads must match it.
    A file on the Hugging Face hub is also pinned to the commit that it first came from.
    """
    record, pin = (target.with_name(f"{target.name}.{kind}") for kind in ("sha256", "commit"))
    recorded, commit = (
        path.read_text().strip() if path.is_file() else None for path in (record, pin)
    )
    address, headers = _request(url, commit)
    with written_whole(target, is_bookkeeping) as stream:
        found, commit = _copy(address, headers, stream)
        if (expected := sha256 or recorded) and found != expected:
            accept = "" if sha256 else f" To accept the new file, delete {record}."
            raise ConceptAtlasError(
                f"{url} has the SHA-256 {found}, and not {expected}. {_INSTEAD}{accept}"
            )
        if not expected:
            logger.warning("no hash is known for %s; recording %s", url, found)
        write_record(record, found.encode())
        if commit:
            write_record(pin, commit.encode())


def _request(url: str, commit: str | None) -> tuple[str, dict[str, str]]:
    if not (parts := _ON_THE_HUB.fullmatch(url)):
        return url, {}
    if constants.HF_HUB_OFFLINE:
        raise ConceptAtlasError(f"{url} is not downloaded, and HF_HUB_OFFLINE is set. {_INSTEAD}")
    address = f"{constants.ENDPOINT}/{parts[1]}/resolve/{commit or parts[2]}/{parts[3]}"
    return address, build_hf_headers(library_name="conceptatlas")


def _copy(url: str, headers: dict[str, str], stream: BinaryIO) -> tuple[str, str | None]:
    """Return the content's hash, and the commit that the hub names for it."""
    digest = hashlib.sha256()
    try:
        with (
            Session(RETRIES) as session,
            session.get(url, headers=headers, stream=True, timeout=_TIMEOUTS) as reply,
        ):
            if reply.status_code != 200:
                gated = " If it is gated, set HF_TOKEN." * (reply.status_code in (401, 403))
                raise ConceptAtlasError(
                    f"{url} answered HTTP {reply.status_code}.{gated * bool(headers)} {_INSTEAD}"
                )
            if reply.headers.get("Content-Type", "").startswith("text/html"):
                raise ConceptAtlasError(f"{url} is a web page. Give the raw file's address.")
            for chunk in reply.iter_content(2**20):
                digest.update(chunk)
                stream.write(chunk)
                if stream.tell() > MAX_BENCHMARK_BYTES:
                    raise ConceptAtlasError(
                        f"{url} holds more than {MAX_BENCHMARK_BYTES:,} bytes, the limit for a "
                        "data file. Check the address."
                    )
    except requests.RequestException as error:
        raise ConceptAtlasError(
            f"{url} did not arrive ({type(error).__name__}). {_INSTEAD}"
        ) from None
    commit = (*reply.history, reply)[0].headers.get("X-Repo-Commit", "")
    return digest.hexdigest(), commit if re.fullmatch("[0-9a-f]{40}", commit) else None
