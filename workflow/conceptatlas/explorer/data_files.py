"""Data for a page that is opened from disk, where a browser loads scripts but fetches nothing."""

import base64
import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from conceptatlas.io.files import write_whole


def write_data(content: Any, path: Path) -> None:
    """Write a script that hands ``content`` to the page. All of it is one string of JSON."""
    write_whole(path, f"receive({json.dumps(as_json(content))});\n".encode())


def as_json(content: Any) -> str:
    return json.dumps(_plain(content), separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [entry if isinstance(entry, str | int) else _plain(entry) for entry in value]
    if isinstance(value, np.ndarray):
        little_endian = value.astype(value.dtype.newbyteorder("<"))
        return {
            "typed": value.dtype.name,
            "base64": base64.b64encode(little_endian.tobytes()).decode(),
        }
    if isinstance(value, float):
        return float(f"{value:.5g}") if math.isfinite(value) else None
    return value


def write_bundle(figures: list[Path], tables: list[Path], path: Path) -> None:
    """Pack what the page offers for download, since from disk it can save only what it loads."""
    content: dict[str, Any] = {"figures": {}, "tables": {}, "empty": []}
    for kind, files in (("figures", figures), ("tables", tables)):
        for file in files:
            held = file.read_bytes()
            content[kind].setdefault(file.stem, {})[file.suffix[1:]] = np.frombuffer(held, np.uint8)
            content["empty"] += [file.stem] * (file.suffix == ".csv" and held.count(b"\n") < 2)
    write_data(content, path)
