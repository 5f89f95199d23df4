"""What a tokenizer does with its tokens: which no text reaches, and which are really in use."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import blocks
from conceptatlas.datasets.documents import Document, texts_in
from conceptatlas.embeddings.layout import has_vocabulary, names_in
from conceptatlas.embeddings.spelling import BYTE_FALLBACK

logger = logging.getLogger(__name__)

# A token is tried in each of these contexts until one encodes to it. There are many, because a
# piece from inside a word appears only after letters that it does not merge with.
_CONTEXTS = ["{}", "a{}", "{}a", "zq{}", "{} a", "7{}", "({})", "\n{}", "x\u00df{}", "\u0436{}"]
_CONTEXTS += ["\u03b2{}", "j{}", "qv{}q", "{}\n"]
_TEXTS_AT_ONCE = 4096
_WORD = "Hello"
# A template can end the last answer with a token that it uses nowhere else.
_TURNS = ("system", "user", "assistant", "user")
_TRIAL_CHATS = (_TURNS, _TURNS[1:], _TURNS[:-1], _TURNS[1:-1])


class Generation(NamedTuple):
    """The tokens that a model's settings put at the ends of a text that it generates."""

    given: Set[int] = frozenset()  # to the decoder, as its first input
    written: Set[int] = frozenset()


def open_tokenizer(folder: Path | None) -> Any:
    """Return the folder's tokenizer, or None if transformers has none for it."""
    if folder is None or not folder.is_dir() or not has_vocabulary(names := names_in(folder)):
        return None
    from conceptatlas.lm.abilities import load_tokenizer

    kinds = ["AutoTokenizer"]
    if "tokenizer.json" in names:
        kinds.append("PreTrainedTokenizerFast")
    for kind in kinds:
        with suppress(ConceptAtlasError):
            return load_tokenizer(folder, kind)
    return None


def unreachable(tokenizer: Any, tokens: pa.Table, rows: Iterable[int]) -> set[int]:
    """Return those of ``rows`` that no text is seen to encode to."""
    spellings = tokens["token"].to_pylist()
    contents = tokens["bytes"].to_pylist()
    starts = tokens["word_start"].to_pylist()
    texts: dict[int, list[str]] = {}
    found = set()
    for row in (row for row in rows if not BYTE_FALLBACK.fullmatch(spellings[row])):
        try:
            text = contents[row].decode()
            texts[row] = [f" {text}", text] if starts[row] else [text]
        except UnicodeDecodeError:  # a part of a character, which only the merges can reach
            model = getattr(getattr(tokenizer, "backend_tokenizer", None), "model", None)
            if model and [piece.id for piece in model.tokenize(spellings[row])] != [row]:
                found.add(row)
    for context in _CONTEXTS:
        for form in (0, -1):
            asked = [row for row in texts if form == 0 or len(texts[row]) > 1]
            encoded = _encoded(
                tokenizer, [context.replace("{}", texts[row][form]) for row in asked]
            )
            for row, ids in zip(asked, encoded, strict=True):
                if row in ids:
                    del texts[row]
    return found | {*texts}


def corpus_counts(tokenizer: Any, documents: Sequence[Document]) -> Counter[int]:
    texts = [text for document in documents for text in _as_the_model_gets(document, tokenizer)]
    encoded = _encoded(tokenizer, texts)
    if not any(encoded):
        raise ConceptAtlasError(
            "The model's tokenizer finds no token in the corpus. Check that it is the right one."
        )
    return Counter(chain.from_iterable(encoded))


def frame_tokens(tokenizer: Any) -> set[int]:
    """Return what the tokenizer puts around every text."""
    (framed,) = _encoded(tokenizer, [_WORD], add_special_tokens=True)
    (bare,) = _encoded(tokenizer, [_WORD], add_special_tokens=False)
    return {*framed} - {*bare}


def template_tokens(tokenizer: Any) -> set[int] | None:
    """Return what stands around every text and turn, or None if the template takes no chat."""
    found = frame_tokens(tokenizer)
    chats = []
    for roles in _TRIAL_CHATS if tokenizer.chat_template else ():
        messages = [{"role": role, "content": _WORD} for role in roles]
        try:
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=roles[-1] == "user"
            )
        except Exception as error:  # A template can raise any error, as for a system message.
            logger.info("the chat template refuses these turns: %s", error)
        else:
            chats.append(text.replace(_WORD, ""))
    if tokenizer.chat_template and not chats:
        return None
    found.update(*_encoded(tokenizer, chats))
    return found - {*chain(*_encoded(tokenizer, [_WORD, f" {_WORD}"]))}


def generation_tokens(*settings: Mapping[str, Any]) -> Generation:
    def tokens_under(*keys: str) -> set[int]:
        values = [config.get(key) for config in settings for key in keys]
        listed = chain.from_iterable(ids if isinstance(ids, list) else [ids] for ids in values)
        return {token for token in listed if isinstance(token, int)}

    return Generation(
        given=tokens_under("decoder_start_token_id"),
        written=tokens_under("eos_token_id", "forced_bos_token_id"),
    )


def _as_the_model_gets(document: Document, tokenizer: Any) -> Iterable[str]:
    if isinstance(document, str):
        return [document]
    if not tokenizer.chat_template:
        return texts_in([turn["content"] for turn in document.messages])
    try:
        options = {"tools": document.tools, "tokenize": False}
        return [tokenizer.apply_chat_template(document.messages, **options)]
    except Exception as error:
        raise ConceptAtlasError(
            f"{document.place}: the model's chat template refuses this conversation ({error}). "
            "Correct it, or take it out."
        ) from None


def _encoded(
    tokenizer: Any, texts: Sequence[str], add_special_tokens: bool = False
) -> list[list[int]]:
    options = {"add_special_tokens": add_special_tokens, "return_attention_mask": False}
    found = []
    for part in blocks(len(texts), _TEXTS_AT_ONCE):
        try:
            found += tokenizer([*texts[part]], **options)["input_ids"]
        except Exception:  # without an unknown token, a tokenizer fails on a word that it lacks
            batch = texts[part]
            if len(batch) == 1:
                found.append([])
            else:
                found += [_encoded(tokenizer, [text], add_special_tokens)[0] for text in batch]
    return found
