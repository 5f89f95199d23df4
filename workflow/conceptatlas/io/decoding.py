"""Turning bytes into text. Text is UTF-8, with or without a byte order mark."""

from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError


def decoded(content: bytes, path: Path) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(path, error.object.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:  # as in UTF-16
        raise not_utf8(path, text.count("\n", 0, text.index("\0")) + 1)
    return text


def not_utf8(path: Path, line: int) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8, which a spreadsheet calls "
        "'CSV UTF-8', or convert it as in: iconv -f WINDOWS-1252 -t UTF-8 old.txt > new.txt"
    )
