"""The quantities that the formulas in costs.yaml multiply, found without opening a table."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conceptatlas.communities.settings import MOST_RUNS_AT_ONCE
from conceptatlas.config import Model
from conceptatlas.layers.settings import (
    KMEANS_ROWS_PER_CONCEPT,
    MOST_LEARNT,
    MOST_PROBED_PER_CLASS,
    Study,
)

_WIDTH_KEYS = ("hidden_size", "d_model", "n_embd", "dim")
_DEPTH_KEYS = ("num_hidden_layers", "num_layers", "n_layer", "n_layers", "encoder_layers")

Size = Mapping[str, float]


def thread_size(threads: int) -> dict[str, float]:
    return {"threads": threads, "workers": min(threads, MOST_RUNS_AT_ONCE)}


def model_size(model: Model, table: Size, shards: int = 1) -> dict[str, float]:
    """``table`` has the ``rows``, kept ``tokens`` and ``width``, once they are known."""
    hierarchy = model.hierarchy
    return {
        **table,
        "k": hierarchy.k[0],
        "root_tokens": math.isqrt(int(table.get("tokens", 0))),
        "share": (2 - 1 / shards) / shards,  # of one job's products, which symmetry halves
        "probes": model.search.probes,
        "other_algorithm": int(hierarchy.algorithm != "louvain"),
        "consensus_runs": hierarchy.consensus_runs or 0,
        "runs": model.stability.runs * (hierarchy.consensus_runs or 1),
    }


def pair_size(first: Size, second: Size, k: int) -> dict[str, float]:
    if not (first and second):
        return {}
    return {
        "tokens": min(first["tokens"], second["tokens"]),  # no more can be shared
        "rows": first["rows"] + second["rows"],
        "width": max(first["width"], second["width"]),
        "k": k,
    }


def study_size(study: Study, known: Size) -> dict[str, float]:
    """``known`` has the model's ``depth`` and the number of ``occurrences``, once they are."""
    occurrences, is_exact = known.get("occurrences", 0), study.method != "kmeans"
    return {
        "layers": len(study.layers) if study.layers else known.get("depth", 0) + 1,
        "concepts": study.concepts,
        # Rows in memory, and what each is compared with. k-means passes a sample many times.
        "held": occurrences
        if is_exact
        else min(occurrences, KMEANS_ROWS_PER_CONCEPT * study.concepts),
        "compared": occurrences if is_exact else 12 * study.concepts,
        "learnt": min(occurrences, MOST_LEARNT),
        "probed": min(occurrences, 2 * MOST_PROBED_PER_CLASS),
        "probe_runs": sum(probe.seeds for probe in study.neurons),
    }


def stored_counts(path: Path) -> dict[str, Any]:
    """Return a small JSON object, or nothing while a job has yet to write it."""
    return json_object(path.read_bytes()) if path.is_file() else {}


def json_object(content: bytes) -> dict[str, Any]:
    try:
        found = json.loads(content)
    except ValueError:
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
    config = _text_config(folder)
    stored = max(
        sum(file.stat().st_size for file in folder.glob(f"*.{kind}"))
        for kind in ("safetensors", "bin")
    )
    is_half = "16" in str(config.get("dtype") or config.get("torch_dtype"))
    weights, width = stored / (2 if is_half else 4), _first(config, _WIDTH_KEYS)
    layers = _first(config, _DEPTH_KEYS) * (2 if config.get("is_encoder_decoder") else 1)
    return network_terms(weights, layers, width)


def network_terms(weights: float, layers: int, width: int) -> dict[str, float]:
    """Return a model's ``weights``, and the ``products`` and ``states`` of one token."""
    # ALBERT runs one layer's weights many times.
    products = max(weights, 12 * layers * width**2)
    sizes = {"weights": weights, "products": products, "states": layers * width}
    return sizes | {"depth": layers, "hidden": width}


def _text_config(folder: Path) -> dict[str, Any]:
    config = stored_counts(folder / "config.json")
    return config | (config["text_config"] if isinstance(config.get("text_config"), dict) else {})


def _first(config: dict[str, Any], keys: tuple[str, ...]) -> int:
    return next((config[key] for key in keys if isinstance(config.get(key), int)), 0)
