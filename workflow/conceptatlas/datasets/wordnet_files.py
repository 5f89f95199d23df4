"""Reading WordNet's database files, as its manual page wndb(5WN) describes them.

NLTK's reader is not used: it needs a file that Debian's package lacks.
"""

import hashlib
import zipfile
from pathlib import Path
from typing import IO, NamedTuple

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.locations import WORDNET_FILES
from conceptatlas.io.decoding import decoded
from conceptatlas.io.limits import read_at_most

_MAX_FILE_BYTES = 2**28
_PARTS = {"n": "noun", "v": "verb", "a": "adj", "s": "adj", "r": "adv"}

SynsetId = tuple[str, str]
"""A part of speech and an offset."""


class Pointer(NamedTuple):
    symbol: str
    target: SynsetId
    word: int  # the target's word that is meant, from 1, or 0 for all of them


class Synset(NamedTuple):
    lexical_file: int
    words: list[str]
    pointers: list[Pointer]

    def linked(self, *symbols: str) -> list[SynsetId]:
        return [pointer.target for pointer in self.pointers if pointer.symbol in symbols]


class WordNet(NamedTuple):
    synsets: dict[SynsetId, Synset]
    senses: dict[tuple[str, str], list[SynsetId]]  # by part of speech and lemma, commonest first
    irregular: dict[tuple[str, str], list[str]]  # inflected forms, by the same key
    sha256: str


def read_wordnet(path: Path) -> WordNet:
    """Read a folder of database files, or a zip archive that holds one."""
    contents = _contents(path)
    checksum = hashlib.sha256()
    wordnet = WordNet({}, {}, {}, "")
    for name in WORDNET_FILES:
        for number, line in enumerate(contents[name].splitlines(), start=1):
            # The licence at the top is indented.
            if line.strip() and not line.startswith(" "):
                checksum.update(line.rstrip().encode())
                try:
                    _add_line(wordnet, name, line.partition(" | ")[0].split())
                except (LookupError, TypeError, ValueError):
                    raise ConceptAtlasError(
                        f"{path}: line {number} of {name} is not in WordNet's format. "
                        "Install or download WordNet again."
                    ) from None
    wanted = {link.target for synset in wordnet.synsets.values() for link in synset.pointers}
    if not wordnet.senses or wanted.union(*wordnet.senses.values()) != wordnet.synsets.keys():
        raise ConceptAtlasError(
            f"{path}: WordNet's files do not fit together, so one is cut short or of another "
            "release. Install or download WordNet again."
        )
    return wordnet._replace(sha256=checksum.hexdigest())


def _add_line(wordnet: WordNet, file: str, fields: list[str]) -> None:
    kind, _, part = file.partition(".")
    if kind == "index":
        wordnet.senses[part, fields[0]] = [(part, offset) for offset in fields[-int(fields[2]) :]]
    elif kind == "data":
        after_words = 4 + 2 * int(fields[3], 16)
        starts = range(after_words + 1, after_words + 1 + 4 * int(fields[after_words]), 4)
        wordnet.synsets[part, fields[0]] = Synset(
            int(fields[1]),
            [word.partition("(")[0] for word in fields[4:after_words:2]],
            [_pointer(*fields[start : start + 4]) for start in starts],
        )
    else:
        for lemma in fields[1:]:
            wordnet.irregular.setdefault((kind, lemma), []).append(fields[0])


def _pointer(symbol: str, offset: str, part: str, words: str) -> Pointer:
    return Pointer(symbol, (_PARTS[part], offset), int(words[2:], 16))


def _contents(path: Path) -> dict[str, str]:
    if path.is_dir():
        return {name: _text((path / name).open("rb"), path) for name in WORDNET_FILES}
    try:
        with zipfile.ZipFile(path) as archive:
            members = {Path(member).name: member for member in archive.namelist()}
            return {name: _text(archive.open(members[name]), path) for name in WORDNET_FILES}
    except (zipfile.BadZipFile, KeyError) as error:
        raise ConceptAtlasError(
            f"{path} is no complete zip archive of WordNet ({error}). Unpack WordNet, and give "
            "the folder that holds data.noun."
        ) from error


def _text(stream: IO[bytes], path: Path) -> str:
    with stream:
        content = read_at_most(stream, _MAX_FILE_BYTES + 1)
    if len(content) > _MAX_FILE_BYTES:
        raise ConceptAtlasError(
            f"{path} holds a file of over {_MAX_FILE_BYTES:,} bytes. Check that it is WordNet."
        )
    return decoded(content, path)
