"""Showing tokens and users' text as text: in a terminal, and in a spreadsheet."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import SimpleNamespace

from conceptatlas.io.files import write_whole
from conceptatlas.io.ownership import IsOurs, is_empty

_WORD = 20  # the most characters that a cut gives up to reach a space
_STARTS_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n")


def printable(text: str) -> str:
    """Spell out control and direction characters, and quote text that would be invisible."""
    if not text.isprintable():
        text = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return text if text.strip() else f"'{text}'"


def shortened(text: str, start: int = 0, most: int = 100) -> str:
    """Return a long text's part from ``start`` on. Each cut is marked, and lies between words."""
    part = text[start : start + most]
    if start:
        part = "…" + part[part.find(" ", 0, _WORD) + 1 :]
    if start + most < len(text):
        space = part.rfind(" ", -_WORD)
        part = (part[:space] if space > 0 else part) + "…"
    return part


def first_few(words: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(map(printable, words[:most]))
    return shown + f" and {len(words) - most:,} more" * (len(words) > most)


def small_share(share: float) -> str:
    """Write a base rate as a percentage, with as many decimals as keep it from reading as zero."""
    return f"{share:.1%}" if share >= 0.001 or share == 0 else f"{100 * share:.1g}%"


def write_csv(
    rows: Iterable[Sequence[object]],
    path: Path,
    *,
    for_excel: bool = False,
    replaces: IsOurs = is_empty,
) -> None:
    """Write scores with six decimals, and nothing for one that is missing.

    Text that a spreadsheet would run as a formula gets an apostrophe in front. ``for_excel`` adds
    the byte order mark without which Excel garbles all but ASCII.
    """
    lines: list[str] = []
    # The writer quotes a carriage return only if its own line ending holds one.
    csv.writer(SimpleNamespace(write=lines.append)).writerows(map(_cell, row) for row in rows)
    text = "".join(line.removesuffix("\r\n") + "\n" for line in lines)
    write_whole(path, text.encode("utf-8-sig" if for_excel else "utf-8"), replaces)


def without_formula(text: str) -> str:
    is_formula = text.startswith(_STARTS_FORMULA) or text.lstrip().startswith("=")
    return f"'{text}" if is_formula else text


def _cell(value: object) -> object:
    if isinstance(value, str):
        return without_formula(value)
    if not isinstance(value, float):
        return value
    if math.isnan(value):
        return ""
    return f"{value:.2e}" if 0 < abs(value) < 1e-6 else f"{value:.6f}"
