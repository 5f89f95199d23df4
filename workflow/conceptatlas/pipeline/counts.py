"""How large a job's table, model and data are, found without opening any of them."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.datasets.shipped import DEFAULT_SETS, TERM_SETS, shipped_rows
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.sources import HUB_STORE, base_of, local_gguf, local_path
from conceptatlas.embeddings.store import downloaded_whole
from conceptatlas.io.ownership import read_record
from conceptatlas.pipeline.scope import Scope

_TOKENS_PER_SEARCH, _TOKENS_FOR_MEMBERS, _MEMBERS_PER_STEP = 1e7, 50_000, 50
_TOKENS_PER_SWAP, _SWAPS_PER_SCREEN, _TOKENS_PER_EXPERIMENT = 12, 12_000, 600
_TOKENS_PER_DOCUMENT = 150
_BYTES_PER_TERM, _BYTES_PER_TEMPLATE, _SHIPPED_TEMPLATES = 8, 40, 40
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


def table(job: Scope, model: str) -> tuple[int, int]:
    counts = read_record(job.root / f"results/models/{model}/work/size.json")
    return counts.get("tokens", 0), counts.get("width", 0)


def of_study(job: Scope, key: str) -> int:
    return read_record(job.root / f"results/layers/{job.study.name}/work/size.json").get(key, 0)


def values(job: Scope, stored: int) -> float:
    """Estimate how many numbers the table has, whose source takes ``stored`` bytes."""
    model = job.model
    download = read_record(job.root / HUB_STORE / f"models/{model.name}.json")
    downloaded = math.prod(download.get("shape", [0]))
    if model.kind == "hub":
        return downloaded
    if local_gguf(model.source):  # a table is a small part, at half a byte for a value
        return min(2 * stored, max(stored / 4, 1.3e9))
    config = _config(local_path(model.source.source))
    by_config = _first(config, "vocab_size") * _first(config, *_WIDTH) or math.inf
    # A value takes two bytes or more. An adapter's table is that of its downloaded base.
    return min(by_config, max(stored / 2, downloaded))


def search(job: Scope) -> tuple[int, int, int, float]:
    """Return the tokens, width and k, and how many exact searches the work comes to."""
    if "first" in job.wildcards:
        first, second = (table(job, model) for model in job.pair)
        k = job.plan.config.alignment.k[-1]
        return min(first[0], second[0]), max(first[1], second[1]), k, 2
    rows, width = table(job, job.model.name)
    settings = job.model.search
    if settings.approximate:
        searches = 8 * settings.probes / (1 + rows**0.5)
    else:
        searches = 2 / (1 + settings.shards)
    return rows, width, job.model.hierarchy.k[0], searches


def network(rule: str, job: Scope) -> Network:
    source, naming = job.model.source, job.plan.config.naming
    if rule == "suggest_names":
        if naming.url:
            return Network(0, 0, 0)
        source = SourceSettings(source=str(naming.model), revision=naming.revision)
    folder = _whole_folder(source)
    if base := base_of(folder):  # an adapter runs as large as its base
        folder = _whole_folder(base)
    config = _config(folder)
    stored = max(bytes_of(folder.glob(f"*.{kind}")) for kind in ("safetensors", "bin"))
    weights = stored / (2 if "16" in str(config.get("dtype") or config.get("torch_dtype")) else 4)
    layers = _first(config, *_DEPTH) * (2 if config.get("is_encoder_decoder") else 1)
    return Network(weights, layers, _first(config, *_WIDTH))


def _whole_folder(source: SourceSettings) -> Path:
    path = local_path(source.source)
    return path if path.is_dir() else downloaded_whole(source, Path(HUB_STORE)) or path


def tokens(rule: str, job: Scope, inputs: Sequence[str]) -> float:
    """Estimate the tokens that pass through the model, mostly from the counts beside its data."""
    data = (Path(path).with_suffix(".json") for path in inputs if "resources/datasets/" in path)
    counts = {key: count for path in data for key, count in read_record(path).items()}
    match rule:
        case "suggest_names":
            return 250 * job.plan.config.naming.max_communities
        case "tune_tagger" | "tune_task":
            return counts.get("train_words", 0) + counts.get("characters", 0) / 4
        case "swap_terms":
            return _tokens_per_swap(job.audit) * swaps(job.audit)
        case "screen_communities":
            return _tokens_per_swap(job.audit) * _SWAPS_PER_SCREEN
        case "find_shortcuts":
            given = job.shortcuts.files()
            return min(bytes_of(given) / 4 or 30 * len(job.shortcuts.texts), _TOKENS_PER_SEARCH)
        case "find_members":
            return _TOKENS_FOR_MEMBERS
        case "fit_edit":
            return 4 * _TOKENS_PER_SWAP * job.edit_study.passes * terms(job.edit_study)
        case "learn_patches":
            return 4 * _TOKENS_PER_SWAP * job.experiment.passes * _TOKENS_PER_EXPERIMENT
        case "prove_edit":
            arms, files = (
                3 + len(job.edit_study.methods),
                job.plan.proof_files[job.wildcards["edit_study"]],
            )
            stored = bytes_of(file.path for listed in files.values() for file in listed)
            return arms * _TOKENS_PER_SWAP * (swaps(job.edit_study) + 2000) + stored / 2
        case "verify_vocabulary":
            return table(job, job.model.name)[0]  # a fiftieth of them, in up to three prompts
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
    seeds = job.experiment.seeds if rule == "score_patches" else 1
    return 2 * seeds * counts.get("item_words", 0) + counts.get("test_words", 0)


def _tokens_per_swap(study: SwapSettings) -> float:
    """A search model or a chat model is given documents, and a reranker each with every query."""
    if study.query or study.decision:
        return _TOKENS_PER_DOCUMENT * len(study.query or [None])
    return _TOKENS_PER_SWAP


def swaps(study: SwapSettings) -> float:
    if study.texts:
        return terms(study) * 3 * study.max_texts
    in_file = bytes_of(study.files("templates")) / _BYTES_PER_TEMPLATE
    return terms(study) * (in_file or max(len(study.templates or ()), _SHIPPED_TEMPLATES))


def terms(study: SwapSettings) -> float:
    if files := study.files("terms"):
        return bytes_of(files) / _BYTES_PER_TERM
    if getattr(study, "extend", False):
        return _MEMBERS_PER_STEP
    given = study.terms or [*DEFAULT_SETS]
    listed = chain(*given.values()) if isinstance(given, dict) else given
    return sum(
        len(shipped_rows(f"terms/{term}")) if str(term) in TERM_SETS else 1
        for term in ([given] if isinstance(given, str) else listed)
    )


def bytes_of(paths: Iterable[str | Path]) -> int:
    return sum(path.stat().st_size for path in map(Path, paths) if path.is_file())


def _config(folder: Path) -> dict[str, Any]:
    config = read_record(folder / "config.json")
    return config | (config["text_config"] if isinstance(config.get("text_config"), dict) else {})


def _first(config: dict[str, Any], *keys: str) -> int:
    return next((config[key] for key in keys if isinstance(config.get(key), int)), 0)
