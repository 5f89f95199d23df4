"""A dictionary in LIWC's format: numbered categories between two % lines, then the words."""

import logging
import re
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.sheets import read_lines

logger = logging.getLogger(__name__)

_SEPARATOR = re.compile(r"[\s,;]+")
_CATEGORY = re.compile(r"(\d+)[\s,;]+(.+?)[\s,;]*")
_ENTRY = re.compile(r"(.+?)((?:[\s,;]+\d+)+)[\s,;]*")
_CONDITION = re.compile(r"[(<]\S.*[)>]\d+(/\d+)?")


class Dictionary:
    def __init__(self, entries: dict[str, set[str]]) -> None:
        self.entries = entries

    def categories(self, word: str) -> set[str]:
        """The word's own entry counts, or else the longest stem* that it starts with."""
        word = word.casefold()
        keys = (word, *(f"{word[:stop]}*" for stop in range(len(word), 0, -1)))
        return next((self.entries[key] for key in keys if key in self.entries), set())


def read_liwc(path: Path) -> Dictionary:
    lines = [line.strip() for line in read_lines(path)]
    marks = [index for index, line in enumerate(lines) if line.strip(",; \t") == "%"]
    if len(marks) < 2:
        raise ConceptAtlasError(
            f"{path} is no LIWC dictionary. Give a .dic file: a line with %, the numbered "
            "categories, another %, and then each word with its numbers."
        )
    names: dict[int, str] = {}
    entries: dict[str, set[str]] = {}
    skipped = 0
    for index in range(marks[0], len(lines)):
        line, where = lines[index], f"{path}, line {index + 1}"
        if index in marks[:2] or not line.strip(",;"):
            continue
        if index < marks[1]:
            if not (category := _CATEGORY.fullmatch(line)):
                raise ConceptAtlasError(f"{where}: give a number, and then the category's name.")
            names[int(category[1])] = category[2]
            continue
        entry = _ENTRY.fullmatch(line)
        if _CONDITION.search(line) or (entry and " " in entry[1]):
            skipped += 1
            continue
        if not entry:
            raise ConceptAtlasError(f"{where}: give a word, and then its categories' numbers.")
        numbers = {int(number) for number in _SEPARATOR.split(entry[2]) if number}
        if unknown := numbers - names.keys():
            raise ConceptAtlasError(
                f"{where}: there is no category {min(unknown)}. List it between the % lines."
            )
        entries.setdefault(entry[1].casefold(), set()).update(map(names.__getitem__, numbers))
    if not entries:
        raise ConceptAtlasError(f"{path} lists no word. Check that it is the right file.")
    if skipped:
        logger.warning(
            "%s: %d phrases and entries that depend on context are unused", path, skipped
        )
    return Dictionary(entries)
