"""What the paper's models would cost on eight cores, by the fitted formulas. Nothing is run."""

from conceptatlas.job_sizes import network_terms

from conceptatlas import costs
from conceptatlas.pipeline.config import Plan

THREADS = 8
TABLES = {
    "ALBERT, each of four": (30_000, 128),
    "T5-small": (32_128, 512),
    "T5-base": (32_128, 768),
    "T5-large, 3B and 11B, each": (32_128, 1024),
    "Llama-2-70B": (32_000, 8192),
    "Llama-3.2-1B": (128_256, 2048),
    "Llama-3.2-3B": (128_256, 3072),
    "Llama-3.1-70B": (128_256, 8192),
}
# Weights, layers and width.
NETWORKS = {
    "ALBERT base": (12e6, 12, 768),
    "ALBERT xxlarge": (223e6, 12, 4096),
    "T5-3B": (2.85e9, 48, 1024),
    "T5-11B": (11.3e9, 48, 1024),
}
TUNING = {"train_words": 203_621, "epochs": 5, "batch_size": 16, "threads": THREADS}

if __name__ == "__main__":
    (model,) = Plan({"models": ["lab/model"]}).models.values()
    for title, (rows, width) in TABLES.items():
        table = {"tokens": rows, "rows": rows, "width": width, "values": rows * width}
        seconds, mem_mb = costs.evaluation_cost(model, table, THREADS)
        print(
            f"| {title} | {rows:,} x {width:,} | {seconds / 60:.1f} min | {mem_mb / 1e3:.1f} GB |"
        )
    for title, (weights, layers, width) in NETWORKS.items():
        size = TUNING | network_terms(weights, layers, width)
        seconds, mem_mb = (costs.predict("tune_tagger", key, size) for key in ("seconds", "mem_mb"))
        print(f"| {title} | {seconds / 3600:.1f} h | {mem_mb / 1e3:.0f} GB |")
