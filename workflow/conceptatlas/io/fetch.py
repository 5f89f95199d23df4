"""Downloading one file of a data set, and making sure that it is the one meant."""

import hashlib
import logging
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter, Retry

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.files import write_whole
from conceptatlas.io.sheets import MAX_BYTES

logger = logging.getLogger(__name__)

RETRIES = Retry(total=4, backoff_factor=1, status_forcelist=(408, 429, 500, 502, 503, 504))
_TIMEOUTS = (10, 120)
_INSTEAD = "Run again, or download the file yourself and give its path in the config."


def fetch(url: str, sha256: str | None, target: Path) -> None:
    """Without a known hash, the first download's is recorded, and later ones must match it."""
    record = target.with_name(f"{target.name}.sha256")
    recorded = record.read_text().strip() if record.is_file() else None
    content = _content(url)
    found, expected = hashlib.sha256(content).hexdigest(), sha256 or recorded
    if expected and found != expected:
        accept = "" if sha256 else f" To accept the new file, delete {record}."
        raise ConceptAtlasError(
            f"{url} has the SHA-256 {found}, and not {expected}. {_INSTEAD}{accept}"
        )
    if not expected:
        logger.warning("no hash is known for %s; recording %s", url, found)
    write_whole(record, found.encode())
    write_whole(target, content)


def _content(url: str) -> bytes:
    content = bytearray()
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=RETRIES))
        try:
            with session.get(url, stream=True, timeout=_TIMEOUTS) as reply:
                if reply.status_code != 200:
                    raise ConceptAtlasError(f"{url} answered HTTP {reply.status_code}. {_INSTEAD}")
                if reply.headers.get("Content-Type", "").startswith("text/html"):
                    raise ConceptAtlasError(f"{url} is a web page. Give the raw file's address.")
                for chunk in reply.iter_content(2**20):
                    content += chunk
                    if len(content) > MAX_BYTES:
                        raise ConceptAtlasError(
                            f"{url} holds more than {MAX_BYTES:,} bytes, the limit for a data "
                            "file. Check the address."
                        )
        except requests.RequestException as error:
            raise ConceptAtlasError(
                f"{url} did not arrive ({type(error).__name__}). {_INSTEAD}"
            ) from None
    return bytes(content)
