"""Running text as sentences of words."""

import re
import unicodedata
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.sheets import read_text

# To Python, the vowel signs of Hindi and many other scripts are no part of a word.
_MARKS = "".join(char for char in map(chr, range(2**16)) if unicodedata.category(char)[0] == "M")
_LETTERS = rf"[\w{_MARKS}\u200c]+"
_WORD = re.compile(rf"<unk>|{_LETTERS}(?:[-.,]{_LETTERS})*|['\u2019]s\b|\S")
_HEADING = re.compile(r"=.*=")
_WIKITEXT_JOINER = re.compile(r" @([-.,])@ ")


def read_sentences(path: Path) -> list[list[str]]:
    """Split at line ends, and at a full stop before a capital. WikiText's markup is undone."""
    sentences = []
    for line in read_text(path).splitlines():
        if _HEADING.fullmatch(line.strip()):
            continue
        words, start = _WORD.findall(_WIKITEXT_JOINER.sub(r"\1", line)), 0
        for count, word in enumerate(words, start=1):
            if count == len(words) or (word in ".!?" and not words[count][0].islower()):
                sentences.append(words[start:count])
                start = count
    if not sentences:
        raise ConceptAtlasError(f"{path} holds no text. Check that it is the right file.")
    return sentences
