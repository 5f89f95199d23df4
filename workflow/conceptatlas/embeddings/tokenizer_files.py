"""The vocabulary in a model folder, read from the tokenizer's data and never from its code."""

import base64
import json
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.layout import has_vocabulary
from conceptatlas.embeddings.settings import TokenStyle
from conceptatlas.embeddings.spelling import (
    STYLES,
    Spelling,
    Vocabulary,
    from_bytes,
    guess_spelling,
    is_common_special,
)
from conceptatlas.io.limits import MAX_ROWS, MAX_TOKENIZER_BYTES
from conceptatlas.io.text_files import read_bytes, read_json_object, read_token_lines

logger = logging.getLogger(__name__)

_WITH_A_COUNT = re.compile(r"(.+)[ \t]-?[\d.]+(?:e-?\d+)?")
_MAKE_TOKENIZER_JSON = (
    "Write a tokenizer.json with AutoTokenizer.from_pretrained(MODEL).save_pretrained(FOLDER), "
    "and set 'tokens' to that folder."
)


def read_tokenizer(
    folder: Path, style: TokenStyle | None = None, description: dict[str, Any] | None = None
) -> Vocabulary:
    """Read the tokenizer in ``folder``. A ``description`` takes the place of its tokenizer.json."""
    try:
        description = description or read_json_object(folder / "tokenizer.json")
        if not description and not (folder / "tekken.json").is_file() and (loaded := _load(folder)):
            return loaded_vocabulary(loaded, style)
        if description:
            spellings, spelling, special = _from_description(description)
        elif tekken := read_json_object(folder / "tekken.json"):
            spellings, spelling, special = _from_tekken(tekken)
        else:
            spellings, spelling, special = _from_older_files(folder)
        special, added = special | _named_special(folder), _added_tokens(folder, description)
        return _decoded(spellings, STYLES[style] if style else spelling, special, added, folder)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ConceptAtlasError(
            f"The tokenizer in {folder} has an unknown layout ({error!r}). {_MAKE_TOKENIZER_JSON}"
        ) from error


def loaded_vocabulary(tokenizer: Any, style: TokenStyle | None = None) -> Vocabulary:
    """Return the vocabulary of a tokenizer of transformers, or of the tokenizers library."""
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    owner = backend if hasattr(backend, "to_str") else tokenizer
    added_tokens = getattr(owner, "added_tokens_decoder", None)
    added_tokens = owner.get_added_tokens_decoder() if added_tokens is None else added_tokens
    added = {row: (token.content, token.special) for row, token in added_tokens.items()}
    if hasattr(backend, "to_str"):
        spellings, spelling, special = _from_description(json.loads(backend.to_str()))
    else:
        spellings, special = invert(tokenizer.get_vocab(), "The tokenizer"), set()
        spellings = {row: text for row, text in spellings.items() if row not in added}
        spelling = guess_spelling(list(spellings.values()))
    special |= {*getattr(tokenizer, "all_special_tokens", ())}
    return _decoded(
        spellings, STYLES[style] if style else spelling, special, added, "The tokenizer"
    )


def _load(folder: Path) -> Any:
    """Ask transformers, whose classes renumber and extend the older files' tokens in code."""
    configs = (read_json_object(folder / f"{name}.json") for name in ("config", "tokenizer_config"))
    is_named = any({"model_type", "tokenizer_class"} & config.keys() for config in configs)
    if not (is_named and has_vocabulary([file.name for file in folder.iterdir()])):
        return None
    from transformers import AutoTokenizer

    try:
        tokenizer = AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
    except Exception as error:  # each class fails in its own way
        logger.info("transformers cannot load the tokenizer (%s), so its files are read", error)
        return None
    # Without the file that a class expects, it makes a tokenizer of special tokens alone.
    return tokenizer if len(tokenizer) > len(tokenizer.all_special_tokens) + 1 else None


def _decoded(
    spellings: dict[int, str],
    spelling: Spelling,
    special: set[str],
    added: dict[int, tuple[str, bool]],
    origin: object,
) -> Vocabulary:
    tokens = {row: spelling.token(text, special=text in special) for row, text in spellings.items()}
    for row, (content, flagged) in added.items():
        if flagged or spellings.get(row) != content:
            tokens[row] = spelling.added_token(content, special=flagged or content in special)
    return by_id(tokens, origin)


def without_counts(lines: list[str]) -> list[str] | None:
    """Return the tokens, if each line has a count or a score after its token."""
    found = [_WITH_A_COUNT.fullmatch(line) for line in lines]
    return [match[1] for match in found if match] if len(lines) > 1 and all(found) else None


def by_id(entries: dict[int, Any], origin: object) -> list[Any]:
    """Lay ``entries`` out by id, with None in the gaps."""
    if not entries or not all(isinstance(row, int) and 0 <= row < MAX_ROWS for row in entries):
        raise ConceptAtlasError(
            f"{origin} must give each token a whole-number id from 0 to {MAX_ROWS - 1:,}. "
            "Check that it is the right file."
        )
    return [entries.get(row) for row in range(max(entries) + 1)]


def invert(ids: dict[str, int], origin: object) -> dict[int, str]:
    """Turn a mapping from token to id around, and refuse an id that two tokens claim."""
    spellings: dict[int, str] = {}
    for text, row in ids.items():
        if spellings.setdefault(row, text) != text:
            raise ConceptAtlasError(
                f"{origin} gives the id {row} to both {spellings[row]!r} and {text!r}. "
                "Give each token the number of its own row."
            )
    return spellings


def _from_description(description: dict[str, Any]) -> tuple[dict[int, str], Spelling, set[str]]:
    model = description["model"]
    if isinstance(model["vocab"], dict):
        spellings = invert(model["vocab"], "tokenizer.json")
    else:
        spellings = dict(enumerate(piece for piece, _ in model["vocab"]))
    sections = [description.get(name) for name in ("normalizer", "pre_tokenizer", "decoder")]
    steps = list(_steps(sections))
    kinds = {step["type"] for step in steps}
    marks = [step["replacement"] for step in steps if step["type"] == "Metaspace"] + [
        step["content"]
        for step in steps
        if step["type"] == "Replace" and step.get("pattern") == {"String": " "}
    ]
    spelling = Spelling(
        byte_level="ByteLevel" in kinds,
        space_mark=marks[0] if marks else None,
        continuation_mark=model.get("continuing_subword_prefix") or None,
        word_end_mark=model.get("end_of_word_suffix") or None,
        byte_fallback=bool(model.get("byte_fallback")) or "ByteFallback" in kinds,
    )
    if not replace(spelling, byte_fallback=False).is_subword:
        spelling = guess_spelling(list(spellings.values()))
    unknown = model.get("unk_token") or spellings.get(model.get("unk_id", -1))
    return spellings, spelling, {unknown} if unknown else set()


def _steps(sections: Iterable[Any]) -> Iterator[dict[str, Any]]:
    """Yield the steps of a tokenizer's pipeline, with those nested in a Sequence."""
    for section in sections:
        if isinstance(section, dict) and "type" in section:
            yield section
            for value in section.values():
                if isinstance(value, list):
                    yield from _steps(value)


def _from_tekken(content: dict[str, Any]) -> tuple[dict[int, str], Spelling, set[str]]:
    """Read Mistral's tekken.json.

    The special tokens take the first rows, and the ranked tokens follow. The file can list more
    tokens than the model uses, so the list is cut at the size of the vocabulary.
    """
    named = {token["rank"]: token["token_str"] for token in content.get("special_tokens") or ()}
    first = min(content["config"].get("default_num_special_tokens", len(named)), MAX_ROWS)
    size = content["config"].get("default_vocab_size") or MAX_ROWS
    special = {row: named.get(row, f"<SPECIAL_{row}>") for row in range(first)}
    ranked = {
        first + token["rank"]: from_bytes(base64.b64decode(token["token_bytes"]))
        for token in content["vocab"][: size - first]
    }
    return special | ranked, Spelling(space_mark=" "), {*special.values()}


def _from_older_files(folder: Path) -> tuple[dict[int, str], Spelling, set[str]]:
    special: set[str] = set()
    models = sorted([*folder.glob("*.model"), *folder.glob("*.tiktoken")])
    if (path := folder / "vocab.json").is_file():
        spellings = invert(read_json_object(path), path)
        spelling = guess_spelling(list(spellings.values()))
    elif (path := folder / "vocab.txt").is_file():
        if without_counts(lines := read_token_lines(path)):
            raise ConceptAtlasError(
                f"{path} has a count on each line, so its order is not that of the model's rows. "
                f"{_MAKE_TOKENIZER_JSON}"
            )
        spellings, spelling = dict(enumerate(lines)), guess_spelling(lines)
        spelling = spelling if spelling.is_subword else STYLES["wordpiece"]
    elif len(models) != 1:
        raise ConceptAtlasError(
            f"{folder} holds no tokenizer: none of tokenizer.json, tekken.json, vocab.json, "
            "vocab.txt or one .model file. Set 'tokens' to its folder or to a token list."
        )
    elif spellings := _tiktoken_ranks(models[0]):
        spelling = Spelling(space_mark=" ")
    else:
        (spellings, special), spelling = _sentencepiece(models[0]), STYLES["sentencepiece"]
    return spellings, spelling, special | set(filter(is_common_special, spellings.values()))


def _tiktoken_ranks(path: Path) -> dict[int, str]:
    """Read lines of base64 and a rank. A file in another format gives nothing."""
    content = read_bytes(path, MAX_TOKENIZER_BYTES)
    try:
        pairs = (line.split() for line in content.splitlines() if line)
        return {
            int(rank): from_bytes(base64.b64decode(text, validate=True)) for text, rank in pairs
        }
    except ValueError:
        return {}


def _sentencepiece(path: Path) -> tuple[dict[int, str], set[str]]:
    from sentencepiece import SentencePieceProcessor

    if path.name == "sentencepiece.bpe.model":  # fairseq's
        raise ConceptAtlasError(
            f"The ids in {path} are not this model's row numbers. {_MAKE_TOKENIZER_JSON}"
        )
    try:
        model = SentencePieceProcessor(model_proto=path.read_bytes())
    except RuntimeError as error:
        raise ConceptAtlasError(
            f"{path} is not a SentencePiece model. {_MAKE_TOKENIZER_JSON}"
        ) from error
    pieces = [model.id_to_piece(row) for row in range(model.get_piece_size())]
    special = {
        text for row, text in enumerate(pieces) if model.is_control(row) or model.is_unknown(row)
    }
    return dict(enumerate(pieces)), special


def _added_tokens(folder: Path, description: dict[str, Any]) -> dict[int, tuple[str, bool]]:
    """Return each added token's text and whether it is special. Later files overrule earlier."""
    plain = read_json_object(folder / "added_tokens.json")
    decoder = read_json_object(folder / "tokenizer_config.json").get("added_tokens_decoder") or {}
    entries = [
        *({"id": row, "content": text} for text, row in plain.items()),
        *({**entry, "id": int(row)} for row, entry in decoder.items()),
        *(description.get("added_tokens") or []),
    ]
    return {entry["id"]: (entry["content"], bool(entry.get("special"))) for entry in entries}


def _named_special(folder: Path) -> set[str]:
    """Collect the tokens named by keys such as pad_token and additional_special_tokens."""
    named = set()
    for name in ("special_tokens_map.json", "tokenizer_config.json"):
        for key, value in read_json_object(folder / name).items():
            if key.endswith(("_token", "_special_tokens")):
                for entry in value if isinstance(value, list) else [value]:
                    text = entry.get("content") if isinstance(entry, dict) else entry
                    if isinstance(text, str):
                        named.add(text)
    return named
