"""What a job costs in memory and time, from its size. The formulas are in costs.yaml."""

import json
import math
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

FORMULAS = Path(__file__).with_suffix(".yaml")
MEMORY_MARGIN = 1.3
# Other cores can be much slower than those measured, and a shared disk slower still.
TIME_MARGIN = 3
_MINUTES_TO_START = 2
_SNAKEMAKE_MB = 400  # on a cluster, its processes run beside the script
_WIDTH_KEYS = ("hidden_size", "d_model", "n_embd", "dim")
_DEPTH_KEYS = ("num_hidden_layers", "num_layers", "n_layer", "n_layers", "encoder_layers")

Size = Mapping[str, float]


def memory_request(rule: str, size: Size, attempt: int = 1) -> int:
    """Return megabytes, which double with each attempt."""
    needed = MEMORY_MARGIN * predict(rule, "mem_mb", size) + _SNAKEMAKE_MB
    return 2 ** (attempt - 1) * math.ceil(needed)


def time_request(rule: str, size: Size, attempt: int = 1) -> int:
    """Return minutes, which double with each attempt."""
    needed = TIME_MARGIN * predict(rule, "seconds", size) / 60 + _MINUTES_TO_START
    return 2 ** (attempt - 1) * math.ceil(needed)


def predict(rule: str, cost: str, size: Size) -> float:
    return sum(factor * term_value(term, size) for term, factor in formulas()[rule][cost].items())


def term_value(term: str, size: Size) -> float:
    """Evaluate a term such as "tokens*width/threads". An unknown quantity makes it zero."""
    value = 1.0
    for operator, name in re.findall(r"([*/])(\w+)", f"*{term}"):
        quantity = 1 if name == "start" else size.get(name, 0)
        value = value * quantity if operator == "*" else value / (quantity or 1)
    return value


@cache
def formulas() -> dict[str, dict[str, dict[str, float]]]:
    return yaml.safe_load(FORMULAS.read_bytes())


def stored_counts(path: Path) -> dict[str, Any]:
    """Return a small JSON object, or nothing while a job has yet to write it."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def source_values(source: Path) -> float:
    """Estimate the number of values in a local source's table, without opening the table."""
    if source.is_file():
        return source.stat().st_size / (2 if source.suffix.lower() in (".npy", ".npz") else 4)
    config = _text_config(source)
    claimed = _first(config, ("vocab_size",)) * _first(config, _WIDTH_KEYS)
    # One file holds the whole table, at two bytes or more for each value.
    most = max((file.stat().st_size for file in source.iterdir() if file.is_file()), default=0) / 2
    return min(claimed or most, most)


def network_size(folder: Path) -> dict[str, float]:
    """Return a whole model's ``weights``, and the ``products`` and ``states`` of one token."""
    config = _text_config(folder)
    stored = max(
        sum(file.stat().st_size for file in folder.glob(f"*.{kind}"))
        for kind in ("safetensors", "bin")
    )
    is_half = "16" in str(config.get("dtype") or config.get("torch_dtype"))
    weights, width = stored / (2 if is_half else 4), _first(config, _WIDTH_KEYS)
    layers = _first(config, _DEPTH_KEYS) * (2 if config.get("is_encoder_decoder") else 1)
    # ALBERT runs one layer's weights many times.
    products = max(weights, 12 * layers * width**2)
    return {"weights": weights, "products": products, "states": layers * width}


def _text_config(folder: Path) -> dict[str, Any]:
    config = stored_counts(folder / "config.json")
    return config | (config["text_config"] if isinstance(config.get("text_config"), dict) else {})


def _first(config: dict[str, Any], keys: tuple[str, ...]) -> int:
    return next((config[key] for key in keys if isinstance(config.get(key), int)), 0)
