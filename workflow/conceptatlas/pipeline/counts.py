"""How large a job's table, model and data are, found without opening any of them."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.embeddings.sources import HUB_STORE, base_of, local_gguf, local_path
from conceptatlas.pipeline.config import Model
from conceptatlas.pipeline.receipts import read_json
from conceptatlas.pipeline.scope import Scope

_TOKENS_PER_SWAP = 12
_WIDTH = ("hidden_size", "d_model", "n_embd", "dim")
_DEPTH = ("num_hidden_layers", "num_layers", "n_layer", "n_layers", "encoder_layers")


class Network(NamedTuple):
    weights: float
    layers: int
    width: int

    @property
    def products(self) -> float:
        """Per token. ALBERT runs one layer's weights many times."""
        return max(self.weights, 12 * self.layers * self.width**2)


def table(model: str) -> tuple[int, int]:
    counts = read_json(Path(f"results/models/{model}/work/size.json"))
    return counts.get("tokens", 0), counts.get("width", 0)


def of_study(job: Scope, key: str) -> int:
    return read_json(Path(f"results/layers/{job.study.name}/work/size.json")).get(key, 0)


def values(model: Model, stored: int) -> float:
    """A value takes two bytes or more of its source, and a checkpoint's config says how many."""
    if model.kind == "hub":
        return math.prod(read_json(Path(HUB_STORE, f"models/{model.name}.json")).get("shape", [0]))
    if local_gguf(model.source):  # a table is a small part, at half a byte for a value
        return min(2 * stored, max(stored / 4, 1.3e9))
    if model.kind == "folder" and base_of(local_path(model.source.source)):
        stored = max(
            stored,
            2
            * math.prod(read_json(Path(HUB_STORE, f"models/{model.name}.json")).get("shape", [0])),
        )
    config = _config(local_path(model.source.source))
    return min(_first(config, "vocab_size") * _first(config, *_WIDTH) or math.inf, stored / 2)


def search(job: Scope) -> tuple[int, int, int, float]:
    """Return the tokens, width and k, and how many exact searches the work comes to."""
    if "first" in job.wildcards:
        first, second = table(job.wildcards["first"]), table(job.wildcards["second"])
        return (
            min(first[0], second[0]),
            max(first[1], second[1]),
            job.plan.config.alignment.k[-1],
            2,
        )
    (rows, width), own = table(job.model.name), job.model.search
    searches = 8 * own.probes / (1 + rows**0.5) if own.approximate else 2 / (1 + own.shards)
    return rows, width, job.model.hierarchy.k[0], searches


def network(rule: str, job: Scope) -> Network:
    source, location = job.model.source.source, Path(HUB_STORE, f"whole/{job.model.name}.txt")
    if rule == "suggest_names":
        source, location = str(job.plan.config.naming.model), Path(HUB_STORE, "namer.txt")
    is_fetched = location.is_file() and not local_path(source).is_dir()
    config = _config(folder := local_path(location.read_text("utf-8") if is_fetched else source))
    if base := base_of(folder):  # an adapter runs as large as its base
        fetched = location.read_text("utf-8") if location.is_file() else base.source
        config = _config(
            folder := local_path(base.source if local_path(base.source).is_dir() else fetched)
        )
    stored = max(bytes_of(folder.glob(f"*.{kind}")) for kind in ("safetensors", "bin"))
    weights = stored / (2 if "16" in str(config.get("dtype") or config.get("torch_dtype")) else 4)
    layers = _first(config, *_DEPTH) * (2 if config.get("is_encoder_decoder") else 1)
    return Network(weights, layers, _first(config, *_WIDTH))


def tokens(rule: str, job: Scope, inputs: Sequence[str]) -> float:
    """Estimate the tokens that pass through the model, mostly from the counts beside its data."""
    data = (Path(path).with_suffix(".json") for path in inputs if "resources/datasets/" in path)
    counts = {key: count for path in data for key, count in read_json(path).items()}
    match rule:
        case "suggest_names":
            return 250 * job.plan.config.naming.max_communities
        case "tune_tagger" | "tune_task":
            return counts.get("train_words", 0) + counts.get("characters", 0) / 4
        case "swap_terms" | "screen_communities":
            return _TOKENS_PER_SWAP * swaps(job.audit)
        case "fit_edit" | "learn_patches":
            study = job.edit_study if rule == "fit_edit" else job.experiment
            terms = _count(study, "terms", 8, 200) if isinstance(study, SwapSettings) else 600
            return 4 * _TOKENS_PER_SWAP * study.passes * terms
        case "prove_edit":
            arms, files = (
                3 + len(job.edit_study.methods),
                job.plan.proof_files[job.wildcards["edit_study"]],
            )
            stored = bytes_of(file.path for own in files.values() for file in own)
            return arms * _TOKENS_PER_SWAP * (swaps(job.edit_study) + 2000) + stored / 2
        case "verify_suspects":
            return table(job.model.name)[0]  # a fiftieth of them, in up to three prompts
        case "extract_layers":
            return of_study(job, "words")
        case "extend_labels":
            return (
                bytes_of(
                    text.file.path for text in job.plan.layers.new_texts[job.wildcards["study"]]
                )
                / 4
            )
        case "measure_loss":
            most = 150 * (job.tasks.study.max_sentences or math.inf)
            arms = 1 + 2 * len(job.model.hierarchy.k) + len(job.tasks.edits)
            return arms * min(bytes_of(text.file.path for text in job.tasks.text) / 6, most)
    seeds = job.experiment.seeds if rule == "score_edit" else 1
    return 2 * seeds * counts.get("item_words", 0) + counts.get("test_words", 0)


def swaps(study: SwapSettings) -> float:
    templates = 3 * study.max_texts if study.texts else _count(study, "templates", 40, 40)
    return _count(study, "terms", 8, 600) * templates


def _count(study: SwapSettings, key: str, bytes_each: int, shipped: int) -> float:
    given = getattr(study, key)
    own = sum(map(len, given.values())) if isinstance(given, dict) else len(given or ())
    return bytes_of(study.files(key)) / bytes_each or max(own, shipped)


def bytes_of(paths: Iterable[str | Path]) -> int:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file())


def _config(folder: Path) -> dict[str, Any]:
    config = read_json(folder / "config.json")
    return config | (config["text_config"] if isinstance(config.get("text_config"), dict) else {})


def _first(config: dict[str, Any], *keys: str) -> int:
    return next((config[key] for key in keys if isinstance(config.get(key), int)), 0)
