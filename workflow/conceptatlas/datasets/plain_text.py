"""Running text as sentences of words."""

import re
from pathlib import Path

from conceptatlas.datasets.sheets import read_text
from conceptatlas.errors import ConceptAtlasError

_WORD = re.compile(r"<unk>|\w+(?:[-.,]\w+)*|['\u2019]s\b|\S")
_HEADING = re.compile(r"=.*=")
_WIKITEXT_JOINER = re.compile(r" @([-.,])@ ")


def read_sentences(path: Path) -> list[list[str]]:
    """Split at line ends, and at a full stop before a capital. WikiText's markup is undone."""
    sentences = []
    for line in read_text(path).splitlines():
        if _HEADING.fullmatch(line.strip()):
            continue
        words, start = _WORD.findall(_WIKITEXT_JOINER.sub(r"\1", line)), 0
        for at, word in enumerate(words, start=1):
            if at == len(words) or (word in ".!?" and not words[at][0].islower()):
                sentences.append(words[start:at])
                start = at
    if not sentences:
        raise ConceptAtlasError(f"{path} holds no text. Check that it is the right file.")
    return sentences
