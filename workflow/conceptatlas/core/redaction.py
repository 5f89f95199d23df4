"""Keeping access tokens and passwords out of messages, also where a user put one by mistake."""

import re

_SECRET = re.compile(
    r"\bhf_[A-Za-z0-9]{30,}"  # Hugging Face
    r"|\bsk-(?=[\w-]*[A-Z])[\w-]{30,}"  # OpenAI and services like it
    r"|(?<=://)[^/\s@]+(?=@)"  # an address's user and password
)
_QUERY = re.compile(r"(://[^\s?'\"]*\?)[^\s'\"]+")


def redacted(text: str) -> str:
    return _QUERY.sub(r"\1***", _SECRET.sub("***", text))
