"""Tables for LaTeX that need no package, and in which every token stays text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from conceptatlas.io.files import write_whole
from conceptatlas.io.text import printable

SMALLEST = 1e-300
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
_PAGE, _GAP, _POINTS_PER_SIGN = 468, 3, 4.7  # 6.5 inches, in the small type of an article
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0303\u0308\u030a\u030c]|[Cc]\u0327")


def write_latex(rows: Sequence[Sequence[object]], path: Path, note: str = "") -> None:
    """Write a tabular that fits a page. Its first row is its header, and ``note`` its last line."""
    header, *body = rows
    titles = [str(title).replace("_", " ") for title in header]
    columns = [[row[column] for row in body] for column in range(len(header))]
    is_text = [any(isinstance(value, str) for value in column) for column in columns]
    widths = _widths(titles, columns, is_text)

    def line(row: Sequence[object]) -> str:
        cells = (
            _wrapped(_cell(value), width, "right" if text else "left")
            if isinstance(value, str) and _width(value) > width
            else _cell(value)
            for value, width, text in zip(row, widths, is_text, strict=True)
        )
        return " & ".join(cells) + r" \\"

    note = _wrapped(escaped(note), max(sum(widths), 200), "right") if note else ""
    lines = [
        rf"{{\footnotesize\setlength{{\tabcolsep}}{{{_GAP}pt}}%",
        rf"\begin{{tabular}}{{{''.join('l' if text else 'r' for text in is_text)}}}",
        r"\hline",
        line(titles),
        r"\hline",
        *map(line, body),
        r"\hline",
        *([rf"\multicolumn{{{len(header)}}}{{l}}{{{note}}} \\"] if note else []),
        r"\end{tabular}}",
    ]
    write_whole(path, (_PREAMBLE + "\n".join(lines) + "\n").encode())


def _widths(titles: list[str], columns: list[list[object]], is_text: list[bool]) -> list[float]:
    """Return each column's width in points. The widest texts and headings give way, and wrap."""
    for cap in range(_PAGE, 0, -4):
        widths = []
        for title, column, text in zip(titles, columns, is_text, strict=True):
            cells = max(map(_width, column), default=0)
            unbroken = [*map(_width, title.split()), 0 if text else cells]
            widths.append(max(*unbroken, min(max(cells, _width(title)), cap)))
        if sum(widths) + 2 * _GAP * len(widths) <= _PAGE:
            break
    return widths


def _width(value: object) -> float:
    """A generous guess. A script that LaTeX lacks is shown as eight signs."""
    if not isinstance(value, str):
        return _POINTS_PER_SIGN * min(len(_cell(value).strip("$")), 8)
    signs = (
        1.5 if char.isupper() or char in "#%&@mw" else 1 if _is_known(char) else 8 for char in value
    )
    return _POINTS_PER_SIGN * sum(signs)


def _wrapped(text: str, width: float, ragged: str) -> str:
    text = re.sub(r"(\\_|\{-\}|>\})", r"\1\\allowbreak{}", text)
    return rf"\parbox[t]{{{width:.0f}pt}}{{\ragged{ragged}\hspace{{0pt}}{text}\strut}}"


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


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and 0 < abs(value) <= SMALLEST:
        return "${<}10^{-300}$"
    if isinstance(value, float) and 0 < abs(value) < 0.001:
        digits, power = f"{value:.0e}".split("e")
        return rf"${digits} \cdot 10^{{{int(power)}}}$"
    return f"${value:.3f}$" if isinstance(value, float) else escaped(str(value))
