"""Tokens in a figure: never as mathematics, and never as empty boxes."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from conceptatlas.io.text import printable

# The first comes with matplotlib. The others are used where they are installed.
_FAMILIES = ("DejaVu Sans", "Noto Sans", "Noto Sans CJK JP", "Arial Unicode MS")
_TITLE_CHARACTERS_PER_INCH = 13


@contextmanager
def figure_style() -> Iterator[None]:
    style = {
        "font.family": list(_fonts()),
        "font.size": 8,
        "text.parse_math": False,
        "text.usetex": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with matplotlib.rc_context(style):  # type: ignore[arg-type]
        yield


def entitle(figure: Figure, title: str) -> None:
    """Wrap by hand, since matplotlib's own wrapping reads dollar signs as mathematics."""
    width = int(_TITLE_CHARACTERS_PER_INCH * figure.get_figwidth())
    lines = (textwrap.fill(line, width) for line in title.splitlines())
    figure.suptitle("\n".join(lines), x=0.01, ha="left")


def drawable(text: str, longest: int = 60) -> str:
    """Spell out the characters that no font here has, and cut the text to ``longest``."""
    spelt = "".join(
        char if any(ord(char) in known for known in _fonts().values()) else ascii(char)[1:-1]
        for char in printable(text)
    )
    return spelt if len(spelt) <= longest else f"{spelt[: longest - 1]}…"


@cache
def _fonts() -> dict[str, set[int]]:
    installed = set(font_manager.get_font_names())
    return {
        family: set(font_manager.get_font(font_manager.findfont(family)).get_charmap())
        for family in _FAMILIES
        if family in installed
    }
