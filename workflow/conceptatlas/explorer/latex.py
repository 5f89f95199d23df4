"""Tables for LaTeX that need no package, and in which every token stays text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from conceptatlas.io.files import write_whole
from conceptatlas.io.text import printable

# pdfLaTeX stops at a script that it does not know, so there the code points stand in.
_PREAMBLE = r"""% Redefine \atlasscript to give other scripts a font.
\providecommand{\atlasscript}[2]{\ifdefined\Umathcode#1\else\texttt{#2}\fi}
"""
_ESCAPES = {
    **{char: f"\\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*-"},  # no ligature, and no argument of a line break
    **{char: rf"\texttt{{\char{ord(char)}}}" for char in '"^~'},
    "\\": r"\textbackslash{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    "…": r"\ldots{}",
}
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u030c]|[Cc]\u0327")


def write_latex(rows: Sequence[Sequence[object]], path: Path, note: str = "") -> None:
    """Write a tabular whose first row is its header, with ``note`` as its last line."""
    header, *body = rows
    is_text = [any(isinstance(row[column], str) for row in body) for column in range(len(header))]
    lines = [
        rf"\begin{{tabular}}{{{''.join('l' if text else 'r' for text in is_text)}}}",
        r"\hline",
        _line([str(title).replace("_", " ") for title in header]),
        r"\hline",
        *map(_line, body),
        r"\hline",
        *([rf"\multicolumn{{{len(header)}}}{{l}}{{{escaped(note)}}} \\"] if note else []),
        r"\end{tabular}",
    ]
    write_whole(path, (_PREAMBLE + "\n".join(lines) + "\n").encode())


def escaped(text: str) -> str:
    parts: list[str] = []
    for is_known, run in groupby(printable(text) if text else "", _is_known):
        chars = "".join(run)
        if is_known:
            parts += (_ESCAPES.get(char, char) for char in chars)
        else:
            codes = "".join(f"<U+{ord(char):04X}>" for char in chars)
            parts.append(rf"\atlasscript{{{chars}}}{{{codes}}}")
    return "".join(parts)


def _is_known(char: str) -> bool:
    is_accented = char < "\u0180" and _ACCENTED.fullmatch(unicodedata.normalize("NFD", char))
    return char.isascii() or char in _ESCAPES or bool(is_accented)


def _line(row: Sequence[object]) -> str:
    return " & ".join(map(_cell, row)) + r" \\"


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and 0 < abs(value) < 0.001:
        digits, power = f"{value:.0e}".split("e")
        return rf"${digits} \cdot 10^{{{int(power)}}}$"
    return f"${value:.3f}$" if isinstance(value, float) else escaped(str(value))
