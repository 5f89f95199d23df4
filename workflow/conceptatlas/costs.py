"""What a job costs in memory and time, from its size. The formulas are in costs.yaml."""

import math
import re
from functools import cache
from pathlib import Path

import yaml

from conceptatlas.config import Model
from conceptatlas.job_sizes import Size, model_size, thread_size

FORMULAS = Path(__file__).with_suffix(".yaml")
MEMORY_MARGIN = 1.3
# Other cores can be much slower than those measured, and a shared disk slower still.
TIME_MARGIN = 3
_MINUTES_TO_START = 2
_SNAKEMAKE_MB = 400  # on a cluster, its processes run beside the script
_EVALUATION = (
    *("read_embeddings", "weigh_graph", "split_first_level", "build_hierarchy", "score_references"),
    *("score_forms", "flag_communities", "measure_stability", "name_communities", "list_findings"),
)


def memory_request(rule: str, size: Size, attempt: int = 1) -> int:
    """Return megabytes, which double with each attempt."""
    needed = MEMORY_MARGIN * predict(rule, "mem_mb", size) + _SNAKEMAKE_MB
    return 2 ** (attempt - 1) * math.ceil(needed)


def time_request(rule: str, size: Size, attempt: int = 1) -> int:
    """Return minutes, which double with each attempt."""
    needed = TIME_MARGIN * predict(rule, "seconds", size) / 60 + _MINUTES_TO_START
    return 2 ** (attempt - 1) * math.ceil(needed)


def evaluation_cost(model: Model, table: Size, threads: int) -> tuple[float, float]:
    """Return the seconds of a model's jobs one after another, and the largest one's megabytes."""
    size = thread_size(threads) | model_size(model, table)
    rules = [
        *_EVALUATION,
        "approximate_neighbours" if model.search.approximate else "find_neighbours",
    ]
    seconds = sum(predict(rule, "seconds", size) for rule in rules)
    return seconds, max(predict(rule, "mem_mb", size) for rule in rules)


def formula_name(rule: str, size: Size) -> str:
    return "build_consensus" if rule == "build_hierarchy" and size.get("consensus_runs") else rule


def predict(rule: str, cost: str, size: Size) -> float:
    terms = formulas()[formula_name(rule, size)][cost]
    return sum(factor * term_value(term, size) for term, factor in terms.items())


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
