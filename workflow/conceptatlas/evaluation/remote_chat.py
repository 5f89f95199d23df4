"""An instruction model behind an OpenAI-compatible address."""

import os
from typing import Any

import requests
from requests.adapters import Retry

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.suggestions import Chat, Message
from conceptatlas.io.text import printable
from conceptatlas.io.web import Session

RETRIES = Retry(
    total=4,
    backoff_factor=1,
    status_forcelist=(408, 429, 500, 502, 503, 504),
    allowed_methods=("POST",),
    raise_on_status=False,
)
_TIMEOUTS = (10, 300)  # seconds to connect, and to answer


def remote_chat(url: str, model: str, api_key_variable: str | None) -> Chat:
    """Only a key whose variable the user names is sent, and only to ``url``."""
    base, mark, query = url.partition("?")
    address = f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"
    key = os.environ.get(api_key_variable, "").strip() if api_key_variable else ""
    if api_key_variable and not (key and key.isascii() and key.isprintable()):
        raise ConceptAtlasError(
            f"The environment variable {api_key_variable} is empty or is not one line of ASCII. "
            "Set it to the key, or remove naming.api_key_variable."
        )
    session, options = Session(RETRIES), {"temperature": 0}
    if key:
        session.headers["Authorization"] = f"Bearer {key}"

    def chat(messages: list[Message]) -> str:
        request = {"model": model, "messages": messages, **options}
        try:
            reply = session.post(address, json=request, timeout=_TIMEOUTS, allow_redirects=False)
        except requests.RequestException as error:
            raise ConceptAtlasError(
                f"{address} does not answer ({type(error).__name__}). "
                "Start the server, or correct naming.url."
            ) from None
        if options and reply.status_code in (400, 422) and "temperature" in reply.text:
            options.clear()  # some hosted models take only their own
            return chat(messages)
        try:
            answer = _answer_in(reply.json())
        except (AttributeError, ValueError, LookupError, TypeError):
            answer = None
        if not isinstance(answer, str):
            said = reply.text.replace(key, "[key]") if key else reply.text
            raise ConceptAtlasError(
                f"{address} gave no chat completion, but status {reply.status_code}: "
                f"{printable(said[:300])}. Check naming.url (it often ends in /v1), naming.model "
                "and naming.api_key_variable."
            )
        return answer

    return chat


def _answer_in(reply: dict[str, Any]) -> Any:
    """A request that the service's content filter has blocked gets an empty answer."""
    if isinstance(error := reply.get("error"), dict) and error.get("code") == "content_filter":
        return ""
    choice = reply["choices"][0]
    if choice.get("finish_reason") == "content_filter":
        return ""
    content = choice["message"]["content"] or ""
    if isinstance(content, list):  # of parts, among which can be the model's reasoning
        return "".join(part["text"] for part in content if part["type"] == "text")
    return content
