"""Names that an instruction model suggests. They are marked model-labelled, and prove nothing."""

import hashlib
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.evaluation.partitions import with_tree_provenance
from conceptatlas.evaluation.settings import NamingSettings
from conceptatlas.io.text import printable

logger = logging.getLogger(__name__)

Message = dict[str, str]
Chat = Callable[[list[Message]], str]

MODEL_LABELLED = "model-labelled"
_LONGEST_NAME = 60
_LONGEST_TOKEN = 40
_QUESTION = "Name the category of these words in one to four words: {}"
# Small models follow examples better than instructions.
_EXAMPLES = {
    "hammer, wrench, chisel, pliers, saw": "hand tools",
    "drizzle, hail, thunder, fog, breeze": "weather",
    "polka, waltz, tango, foxtrot": "dances",
}
_SCHEMA = pa.schema(
    {
        "k": pa.int32(),
        "community": pa.string(),
        "members_hash": pa.string(),
        "suggestion": pa.string(),
        "origin": pa.string(),
    }
)


def suggest_names(
    names: pa.Table,
    tree: pa.Table,
    tokens: pa.Table,
    settings: NamingSettings,
    chat: Chat,
    progress: Path,
    namer: dict[str, Any],
) -> pa.Table:
    """Ask about the largest communities. ``progress`` keeps the answers of a run that fails."""
    answers = _earlier_answers(progress)
    records = []
    progress.parent.mkdir(parents=True, exist_ok=True)
    with progress.open("a", encoding="utf-8") as kept:
        for row in _largest(names, tree, settings):
            texts = tokens["text"].take(row["central_ids"]).to_pylist()
            messages = _conversation(texts)
            key = hashlib.sha256(json.dumps([namer, messages]).encode()).hexdigest()
            if key not in answers:
                answers[key] = _as_name(chat(messages))
                print("\n" + json.dumps([key, answers[key]]), end="", file=kept, flush=True)
            logger.info("%s: %s", row["community"], answers[key])
            records.append(row | {"suggestion": answers[key], "origin": MODEL_LABELLED})
    return with_tree_provenance(
        pa.Table.from_pylist(records, _SCHEMA),
        tree,
        settings=settings.plain(),
        namer={**namer, "prompt": _conversation(["..."])},
    )


def _largest(names: pa.Table, tree: pa.Table, settings: NamingSettings) -> list[dict[str, Any]]:
    levels = tree["k"].unique().to_pylist()
    sized = names.append_column("size", tree["size"]).filter(
        pc.field("k").isin(settings.k or levels)
    )
    return sized.sort_by([("size", "descending")]).slice(0, settings.max_communities).to_pylist()


def _conversation(texts: list[str]) -> list[Message]:
    # A token such as <|im_end|> must not end the turn.
    plain = (printable(text[:_LONGEST_TOKEN]).replace("<|", "< |") for text in texts)
    messages = []
    for words, name in _EXAMPLES.items():
        messages.append({"role": "user", "content": _QUESTION.format(words)})
        messages.append({"role": "assistant", "content": name})
    return [
        *messages,
        {"role": "user", "content": _QUESTION.format(", ".join(dict.fromkeys(plain)))},
    ]


def _as_name(answer: str) -> str | None:
    """Return the answer's first line, after any reasoning, without the decoration around it."""
    lines = (line.strip(" \t\"'`*.") for line in answer.rpartition("</think>")[2].splitlines())
    name = next(filter(None, lines), None)
    return printable(name)[:_LONGEST_NAME] if name else None


def _earlier_answers(progress: Path) -> dict[str, str | None]:
    answers = {}
    for line in progress.read_text(encoding="utf-8").splitlines() if progress.is_file() else []:
        with suppress(ValueError):  # a line that a killed run left unfinished
            key, answer = json.loads(line)
            answers[key] = answer
    return answers
