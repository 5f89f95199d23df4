"""Writing a result as one page that needs no other file."""

import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from conceptatlas.explorer.assembly import SITE, with_modules, without_folder
from conceptatlas.explorer.data_files import as_json
from conceptatlas.io.files import write_whole
from conceptatlas.io.ownership import headed_by
from conceptatlas.io.text import printable

_TITLES = {"audit": "An audit", "edit": "An edit", "shortcuts": "A search for shortcuts"}
_SHARED_MODULES = ("elements.js", "tables.js", "single_page.js")


def is_page_of(kind: str) -> Any:
    """Return the test of whether a file is an earlier page of this kind, which may be replaced."""
    return headed_by(f"<!doctype html>\n<!-- {_TITLES[kind]} by conceptatlas -->".encode())


def about_the_model(facts: Mapping[str, Any]) -> dict[str, Any]:
    source, revision = facts["model"]["source"], facts["model"].get("revision")
    return {
        "model": printable(source if revision else without_folder(source) or "the model"),
        "revision": revision or "unknown, since the model did not come from the hub",
        "packages": facts["packages"],
    }


def write_page(
    kind: str, parts_module: str, findings: Iterable[str], content: Mapping[str, Any], path: Path
) -> None:
    """The ``findings`` stand in the page as text, for a reader without JavaScript."""
    parts = {
        "kind": kind,
        "title": _TITLES[kind],
        "style": (SITE / "style.css").read_text("utf-8"),
        "findings": "".join(f"<p>{html.escape(line)}</p>" for line in findings),
        # No text of the user's can close the element that holds it.
        "data": as_json(content).replace("<", "\\u003c"),
    }
    modules = (SITE / name for name in (f"{kind}_page.js", parts_module, *_SHARED_MODULES))
    page = with_modules("single.html", modules)
    page = re.sub(r"\{(kind|title|style|findings|data)\}", lambda slot: parts[slot[1]], page)
    write_whole(path, page.encode("utf-8", "backslashreplace"), is_page_of(kind))
