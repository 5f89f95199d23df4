"""Hierarchy and evaluation of large vocabularies: the tables on scale in docs/performance.md."""

import argparse
import json
import time
from itertools import product
from pathlib import Path

import numpy as np

from conceptatlas import load_embeddings, open_results
from conceptatlas.core.parallel import blocks, map_threads, thread_count
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.search.ranking import unit_rows
from measured_runs import job_costs, run_workflow

XLM_R = "FacebookAI/xlm-roberta-base"
LLAMA_SHAPE, LLAMA_SHARDS = (128_256, 8192), 30
PARTS = ("growth", "xlm-r", "llama")
STAGES = {
    "first search": ("find_neighbours",),
    "rest of the hierarchy": ("weigh_graph", "build_hierarchy"),
    "evaluation": ("evaluate_model",),
    "stability": ("measure_stability",),
}


def run_case(folder: Path, title: str, model: dict) -> float:
    """Print a row of the table, and return the first search's seconds."""
    seconds, gib = run_workflow(folder, {"models": [model]}, "evaluation")
    costs = [cost for cost in job_costs(folder) if cost.name == model["name"]]
    stages = [
        sum(cost.seconds for cost in costs if cost.rule in rules) for rules in STAGES.values()
    ]
    largest = max(cost.mem_mb for cost in costs) * 1e6 / 2**30
    cells = [title, *(f"{part:.0f} s" for part in (*stages, seconds)), f"{largest:.2f} GiB"]
    print("|", " | ".join([*cells, f"{gib:.2f} GiB"]), "|", flush=True)
    return stages[0]


def first_rows(model: Embeddings, count: int, folder: Path) -> dict:
    ids = model.kept_ids[:count]
    np.save(folder / f"first-{count}.npy", model.vectors[ids])
    tokens = json.dumps(model.tokens["token"].take(ids).to_pylist())
    (folder / f"first-{count}.tokens.json").write_text(tokens)
    return {"source": f"first-{count}.npy", "name": f"first-{count}"}


def upper_half_seconds(unit: np.ndarray) -> float:
    """Multiply the tiles on and above the diagonal, in the way that is fastest on a sample."""

    def multiply(rows: np.ndarray, side: int, own_threads: bool) -> float:
        spans, start = blocks(len(rows), side), time.perf_counter()

        def strip(line: int) -> None:
            tile = np.empty((side, side), np.float32)
            left = rows[spans[line]]
            for right in (rows[span] for span in spans[line:]):
                np.matmul(left, right.T, out=tile[: len(left), : len(right)])

        if own_threads:
            map_threads(strip, range(len(spans)), thread_count(None))
        else:
            list(map(strip, range(len(spans))))
        return time.perf_counter() - start

    ways = [*product((1024, 2048, 4096), (True, False))]
    return multiply(unit, *min(ways, key=lambda way: multiply(unit[:32768], *way)))


def write_llama_shape(folder: Path, tokens: list[str]) -> None:
    """Write nested clusters in bf16. The other shards have their true size, but hold no data."""
    (rows, width), random = LLAMA_SHAPE, np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    names = ["model.embed_tokens.weight", "lm_head.weight"]
    names[1:1] = [f"model.layers.{shard}.mlp.up_proj.weight" for shard in range(LLAMA_SHARDS - 2)]
    files = [
        f"model-{shard + 1:05}-of-{LLAMA_SHARDS:05}.safetensors" for shard in range(LLAMA_SHARDS)
    ]
    topics, themes = (random.standard_normal((count, width), np.float32) for count in (16, 2048))
    for name, file in zip(names, files, strict=True):
        entry = {"dtype": "BF16", "shape": LLAMA_SHAPE, "data_offsets": [0, 2 * rows * width]}
        header = json.dumps({name: entry}).encode()
        with (folder / file).open("wb") as stream:
            stream.write(len(header).to_bytes(8, "little") + header)
            for block in blocks(rows, 2048) if name == names[0] else ():
                theme = random.integers(len(themes), size=block.stop - block.start)
                values = random.standard_normal((len(theme), width), np.float32)
                values += 0.25 * topics[theme % len(topics)] + 0.5 * themes[theme]
                stream.write((values.view(np.uint32) >> 16).astype("<u2").tobytes())
            stream.truncate(8 + len(header) + 2 * rows * width)
    vocabulary = {"type": "Unigram", "vocab": [[token, 0] for token in tokens[:rows]]}
    for file, content in {
        "model.safetensors.index.json": {"weight_map": dict(zip(names, files, strict=True))},
        "config.json": {"vocab_size": rows, "hidden_size": width},
        "tokenizer.json": {"model": vocabulary},
    }.items():
        (folder / file).write_text(json.dumps(content))


def main(parts: list[str], folder: Path) -> None:
    xlm_r, shared_tables = (
        load_embeddings(XLM_R),
        "resources/references/names-names_dataset.parquet",
    )
    run_workflow(folder, {"models": [XLM_R]}, shared_tables, "resources/references/places.parquet")
    columns = ["table", *STAGES, "whole run", "largest job", "all processes"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for count in (25_000, 50_000, 100_000) if "growth" in parts else ():
        run_case(folder, f"{count:,} x 768", first_rows(xlm_r, count, folder))
    if "xlm-r" in parts:
        search = run_case(folder, "250,002 x 768", {"source": XLM_R, "name": "xlm-r"})
        model = open_results(folder).embeddings("xlm-r")
        products = upper_half_seconds(unit_rows(model.vectors, model.kept_ids))
        print(
            f"The products alone take {products:.0f} s; the search {search / products:.2f}x that."
        )
    if "llama" in parts:
        write_llama_shape(folder / "llama", xlm_r.tokens["token"].take(xlm_r.kept_ids).to_pylist())
        entry = {"source": "llama", "name": "llama", "stability": {"runs": 2}}
        run_case(folder, "128,256 x 8,192, two seeds for stability", entry)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder with 12 GB of room")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    options = parser.parse_args()
    main(options.only, options.folder)
