"""The vocabulary in a model folder, read from the tokenizer's data and never from its code."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.embeddings.settings import TokenStyle
from conceptatlas.embeddings.spelling import (
    STYLES,
    Spelling,
    Vocabulary,
    from_bytes,
    guess_spelling,
    is_common_special,
)
from conceptatlas.io.limits import MAX_ROWS
from conceptatlas.io.text_files import check_size, read_json_object, read_lines

# Their tokenizer classes renumber the SentencePiece ids in code.
_RENUMBERING_MODELS = {"camembert", "mbart", "pegasus", "plbart", "xglm", "xlm-roberta"}
_T5_MODELS = {"t5", "longt5", "switch_transformers"}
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
        if description:
            spellings, spelling, special = _from_description(description)
        else:
            spellings, spelling, special = _from_older_files(folder)
        spelling = STYLES[style] if style else spelling
        special |= _named_special(folder)
        tokens = {
            row: spelling.token(text, special=text in special) for row, text in spellings.items()
        }
        for row, (content, flagged) in _added_tokens(folder, description).items():
            if flagged or spellings.get(row) != content:
                tokens[row] = spelling.added_token(content, special=flagged or content in special)
        return by_id(tokens, folder)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ConceptAtlasError(
            f"The tokenizer in {folder} has an unknown layout ({error!r}). {_MAKE_TOKENIZER_JSON}"
        ) from error


def by_id(entries: dict[int, Any], origin: Path) -> list[Any]:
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
        step["content"] for step in steps if step.get("pattern") == {"String": " "}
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


def _from_older_files(folder: Path) -> tuple[dict[int, str], Spelling, set[str]]:
    special: set[str] = set()
    models = sorted([*folder.glob("*.model"), *folder.glob("*.tiktoken")])
    if (path := folder / "vocab.json").is_file():
        spellings = invert(read_json_object(path), path)
        spelling = guess_spelling(list(spellings.values()))
    elif (path := folder / "vocab.txt").is_file():
        spellings, spelling = dict(enumerate(read_lines(path))), STYLES["wordpiece"]
    elif len(models) != 1:
        raise ConceptAtlasError(
            f"{folder} holds no tokenizer: none of tokenizer.json, vocab.json, vocab.txt or a "
            "single .model file. Set 'tokens' to the tokenizer's folder or to a token list."
        )
    elif spellings := _tiktoken_ranks(models[0]):
        spelling = Spelling(space_mark=" ")
    else:
        (spellings, special), spelling = _sentencepiece(models[0]), STYLES["sentencepiece"]
    return spellings, spelling, special | set(filter(is_common_special, spellings.values()))


def _tiktoken_ranks(path: Path) -> dict[int, str]:
    """Read lines of base64 and a rank. A file in another format gives nothing."""
    check_size(path)
    try:
        pairs = (line.split() for line in path.read_bytes().splitlines() if line)
        return {
            int(rank): from_bytes(base64.b64decode(text, validate=True)) for text, rank in pairs
        }
    except ValueError:
        return {}


def _sentencepiece(path: Path) -> tuple[dict[int, str], set[str]]:
    from sentencepiece import SentencePieceProcessor

    model_type = read_json_object(path.with_name("config.json")).get("model_type")
    if model_type in _RENUMBERING_MODELS or path.name == "sentencepiece.bpe.model":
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
    if model_type in _T5_MODELS:
        extra = read_json_object(path.with_name("tokenizer_config.json")).get("extra_ids", 100)
        pieces += [f"<extra_id_{number}>" for number in reversed(range(min(extra, MAX_ROWS)))]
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
