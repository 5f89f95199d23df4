"""From a tokenizer's spelling of a token to its bytes, and whether it starts a word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from conceptatlas.embeddings.settings import TokenStyle

BYTE_FALLBACK = re.compile(r"<0x([0-9A-Fa-f]{2})>")

_RESERVED = re.compile(
    r"[\[<]\|?(unused|reserved|reserved_special_token|control|SPECIAL|PAD|extra|dummy)_?\d+\|?[\]>]"
    r"|madeupword\d+"
)
_COMMON_SPECIAL = re.compile(
    r"\[(CLS|SEP|PAD|UNK|MASK)\]|<(/?s|pad|unk|mask|extra_id_\d+|\|endoftext\|)>"
)


def _byte_alphabet() -> dict[str, int]:
    """GPT-2's alphabet: a visible byte stands for itself, and the rest follow from U+0100."""
    visible = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}
    hidden = [byte for byte in range(256) if byte not in visible]
    return {chr(byte): byte for byte in visible} | {
        chr(256 + place): byte for place, byte in enumerate(hidden)
    }


BYTE_OF_LETTER = _byte_alphabet()


class Token(NamedTuple):
    spelling: str
    content: bytes  # without any mark for the start or the end of a word
    word_start: bool
    role: str | None = None  # "special" or "reserved"
    is_added: bool = False


Vocabulary = list[Token | None]
"""Tokens by id; None where an id has no token."""


@dataclass(frozen=True)
class Spelling:
    """How one tokenizer writes bytes and word boundaries. The default is whole words."""

    byte_level: bool = False
    space_mark: str | None = None
    continuation_mark: str | None = None
    word_end_mark: str | None = None
    byte_fallback: bool = False
    open_end_mark: str | None = None

    @property
    def is_subword(self) -> bool:
        return self != Spelling()

    def token(self, spelling: str, *, special: bool = False) -> Token:
        """Decode one entry of the vocabulary."""
        if self.is_subword and _RESERVED.fullmatch(spelling):
            return Token(_printable(spelling), _utf8(spelling), False, "reserved")
        if special:
            return Token(_printable(spelling), _utf8(spelling), False, "special")
        return Token(_printable(spelling), *self._decode(spelling))

    def added_token(self, content: str, *, special: bool) -> Token:
        """Decode a token that is matched in the raw text, so that its letters are not bytes."""
        raw = replace(self, byte_level=False, space_mark=" ") if self.byte_level else self
        token = raw.token(content, special=special)
        token = token._replace(role="reserved") if _RESERVED.fullmatch(content) else token
        # A word that was added is matched after a space too, though it holds none.
        is_word = not token.role and content[:1].isalnum()
        return token._replace(word_start=token.word_start or is_word, is_added=True)

    def _decode(self, text: str) -> tuple[bytes, bool]:
        word_start = None
        if self.word_end_mark:
            # Such a vocabulary does not mark starts. A token that ends a word can be a whole one.
            word_start = text.endswith(self.word_end_mark)
            text = text.removesuffix(self.word_end_mark)
        elif mark := self.open_end_mark:
            word_start = text == mark or not text.endswith(mark)
            text = text if word_start else text.removesuffix(mark)
        elif mark := self.continuation_mark:
            word_start = text == mark or not text.startswith(mark)
            text = text if word_start else text.removeprefix(mark)

        if self.byte_fallback and (byte := BYTE_FALLBACK.fullmatch(text)):
            content = bytes.fromhex(byte[1])
        elif self.byte_level and all(letter in BYTE_OF_LETTER for letter in text):
            content = bytes(BYTE_OF_LETTER[letter] for letter in text)
        else:
            content = _utf8(text.replace(self.space_mark, " ") if self.space_mark else text)

        if word_start is not None:
            return content, word_start
        if self.byte_level or self.space_mark:
            return content.removeprefix(b" "), content.startswith(b" ")
        return content, True


STYLES: dict[TokenStyle, Spelling] = {
    "words": Spelling(),
    "sentencepiece": Spelling(space_mark="▁", byte_fallback=True),
    "byte_level": Spelling(byte_level=True),
    "wordpiece": Spelling(continuation_mark="##"),
}


def guess_spelling(spellings: Sequence[str | None]) -> Spelling:
    """Recognise a tokenizer's marks in a bare list: one token in twenty must carry them."""
    for pattern, spelling in (
        (r"▁", STYLES["sentencepiece"]),
        (r"Ġ", STYLES["byte_level"]),
        (r"##[^\W\d]", STYLES["wordpiece"]),
        (r".+</w>$", Spelling(word_end_mark="</w>")),
        (r".+@@$", Spelling(open_end_mark="@@")),
    ):
        marked = re.compile(pattern).match
        if 20 * sum(1 for text in spellings if text and marked(text)) >= max(1, len(spellings)):
            return spelling
    return STYLES["words"]


def listed_tokens(spellings: Sequence[str | None], style: TokenStyle | None) -> Vocabulary:
    """Decode a list that comes with no description of its tokenizer."""
    spelling = STYLES[style] if style else guess_spelling(spellings)
    in_tokenizer = spelling.is_subword
    return [
        None
        if text is None
        else spelling.token(text, special=in_tokenizer and is_common_special(text))
        for text in spellings
    ]


def is_common_special(spelling: str) -> bool:
    return _COMMON_SPECIAL.fullmatch(spelling) is not None


def from_bytes(raw: bytes) -> str:
    """Return a spelling that keeps bytes that are not UTF-8, for `Spelling.token` to restore."""
    return raw.decode("utf-8", "surrogateescape")


def readable(content: bytes) -> str:
    return content.decode("utf-8", "backslashreplace")


def _utf8(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # half of a surrogate pair, which JSON can hold
        return text.encode("utf-8", "surrogatepass")


def _printable(spelling: str) -> str:
    return spelling if spelling.isascii() else readable(_utf8(spelling))
