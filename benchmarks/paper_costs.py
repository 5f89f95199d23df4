"""What the paper's models would cost on eight cores, by the formulas that size jobs."""

from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.pipeline.config import Plan
from conceptatlas.pipeline.counts import Network
from conceptatlas.pipeline.sizes import evaluation_cost, training_cost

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
CONLL_WORDS = 203_621

if __name__ == "__main__":
    (model,) = Plan({"models": ["lab/model"]}).models.values()
    for title, (rows, width) in TABLES.items():
        cost = evaluation_cost(rows, width, model, THREADS)
        minutes, gigabytes = cost.seconds / 60, cost.memory() / 1e3
        print(f"| {title} | {rows:,} x {width:,} | {minutes:.1f} min | {gigabytes:.1f} GB |")
    for title, shape in NETWORKS.items():
        cost = training_cost(Network(*shape), CONLL_WORDS, TrainingSettings(), THREADS)
        print(f"| {title} | {cost.seconds / 3600:.1f} h | {cost.memory() / 1e3:.0f} GB |")
