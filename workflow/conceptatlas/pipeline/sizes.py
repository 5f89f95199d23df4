"""The memory and time that a job asks for, from a few generous formulas.

Each gives the bytes beyond a process's start, and the seconds on one of today's cores. A size that
no job has written down yet counts as zero: a job is sized again just before it starts.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from conceptatlas.communities.settings import MOST_RUNS_AT_ONCE
from conceptatlas.layers.settings import KMEANS_ROWS_PER_CONCEPT, MOST_LEARNT, Study
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.pipeline import counts
from conceptatlas.pipeline.config import Model
from conceptatlas.pipeline.counts import Network
from conceptatlas.pipeline.scope import Scope
from conceptatlas.pipeline.steps import STEPS

START_MB, START_MINUTES = 1200, 3  # with Snakemake's own processes on a cluster's node
SLOWER_NODE = 4
MOST_THREADS = 16
# How much larger than its file an input is in memory. All others are text, which grows 60 times.
_GROWTH = {".npy": 2.5, ".npz": 10, ".parquet": 150}
_PRODUCTS_PER_SECOND = 2e10
_TORCH_BYTES = 8e8


class Cost(NamedTuple):
    bytes: float
    seconds: float

    def memory(self, attempt: int = 1) -> int:
        """Return the megabytes to ask for. They double with each attempt, as the minutes do."""
        return 2 ** (attempt - 1) * math.ceil(START_MB + self.bytes / 1e6)

    def minutes(self, attempt: int = 1) -> int:
        return 2 ** (attempt - 1) * math.ceil(START_MINUTES + SLOWER_NODE * self.seconds / 60)


def threads_for(rule: str, cost: Cost, jobs_per_core: float) -> int:
    """Return the threads of a job that could use many. Snakemake lowers them to its cores.

    Imports and reading use one core, however many a job holds. So a small job gets one thread if
    it mostly imports torch, or if enough other jobs wait to fill the remaining cores.
    """
    is_small = cost.bytes < 5e9 and cost.seconds < 600
    mostly_imports = STEPS[rule].size in ("inference", "training") and cost.seconds < 15
    return 1 if is_small and (mostly_imports or jobs_per_core >= 20) else MOST_THREADS


def search_cost(tokens: int, width: int, k: int, searches: float, threads: int) -> Cost:
    products = searches * tokens**2 * width / 4
    return Cost(6 * tokens * width + tokens * (4000 + 20 * k), _seconds(products, threads))


def hierarchy_cost(tokens: int, width: int, model: Model, seeds: int, threads: int) -> Cost:
    edges, runs = tokens * model.hierarchy.k[0], model.hierarchy.consensus_runs or 1
    workers, is_ours = min(threads, MOST_RUNS_AT_ONCE), model.hierarchy.algorithm == "louvain"
    edge = Cost(32 * (1 + workers), 1e-6 / workers) if is_ours else Cost(700, 3e-5)
    searches = search_cost(tokens, width, 0, 0.03 * seeds * runs, threads)
    memory = 6 * tokens * width + edges * edge.bytes + 1500 * tokens * runs
    return Cost(memory, searches.seconds + seeds * runs * edges * edge.seconds)


def evaluation_cost(tokens: int, width: int, model: Model, threads: int) -> Cost:
    """A model's search, hierarchy and stability, one after the other."""
    search = search_cost(tokens, width, model.hierarchy.k[0], 1, threads)
    rest = hierarchy_cost(tokens, width, model, 1 + model.stability.runs, threads)
    return Cost(max(search.bytes, rest.bytes), search.seconds + rest.seconds)


def inference_cost(network: Network, tokens: float, threads: int) -> Cost:
    loading = 6 + network.weights / 5e7
    return Cost(
        _TORCH_BYTES + 16 * network.weights, loading + _seconds(network.products * tokens, threads)
    )


def training_cost(
    network: Network, tokens: float, settings: TrainingSettings, threads: int
) -> Cost:
    states = network.layers * network.width * settings.batch_size * settings.max_length
    seconds = inference_cost(network, 3 * tokens * settings.epochs, threads).seconds
    return Cost(_TORCH_BYTES + 48 * network.weights + 100 * states + 150 * tokens, seconds)


def clustering_cost(network: Network, rows: int, study: Study, threads: int) -> Cost:
    """Ward and the graph method compare all rows. k-means passes a sample many times."""
    held = compared = rows
    if study.method == "kmeans":
        held, compared = min(rows, KMEANS_ROWS_PER_CONCEPT * study.concepts), 12 * study.concepts
    products = held * compared * network.width * len(study.layers or range(network.layers + 1))
    return Cost(3e8 + 32 * held * network.width, _seconds(products, threads))


def checking_cost(job: Scope, threads: int) -> Cost:
    rows, width = counts.table(job, job.wildcards.get("model") or job.pair[0])
    products = 4 * rows * width**2 + 20 * width**3
    held = 14 * rows * width + 80 * width**2 + 4000 * rows
    texts = counts.bytes_of(job.plan.config.health.files)
    seconds = 10 + rows / 5000 + texts / 1e6 + _seconds(products, threads)
    return Cost(_TORCH_BYTES + held + 20 * texts, seconds)


def job_cost(rule: str, job: Scope, inputs: Sequence[str], threads: int) -> Cost:
    sizes = {Path(path): counts.bytes_of([path]) for path in inputs}
    match STEPS[rule].size:
        case "reference":
            cost = Cost(1.2e9, 10)
        case "reading":
            values = counts.values(job, sum(sizes.values()))
            text = sum(sizes.values()) * (job.model.kind == "vectors")  # a table is held whole
            cost = Cost(8e8 + 6 * values + 3 * text, 1 + values / 2e7)
        case "checking":
            cost = checking_cost(job, threads)
        case "verifying":
            checking = checking_cost(job, threads)
            asked = counts.tokens(rule, job, inputs)
            asking = inference_cost(counts.network(rule, job), asked, threads)
            cost = Cost(checking.bytes + asking.bytes, checking.seconds + asking.seconds)
        case "search":
            cost = search_cost(*counts.search(job), threads)
        case "hierarchy":
            seeds = job.model.stability.runs if rule == "measure_stability" else 1
            cost = hierarchy_cost(*counts.table(job, job.model.name), job.model, seeds, threads)
        case "inference":
            cost = inference_cost(
                counts.network(rule, job), counts.tokens(rule, job, inputs), threads
            )
        case "training":
            settings = (
                job.tasks.study.training_of(job.benchmark)
                if rule == "tune_task"
                else job.plan.config.debias.fine_tuning
            )
            cost = training_cost(
                counts.network(rule, job), counts.tokens(rule, job, inputs), settings, threads
            )
        case "clustering":
            cost = clustering_cost(
                counts.network(rule, job), counts.of_study(job, "occurrences"), job.study, threads
            )
        case _:
            unpacked = sum(size * _GROWTH.get(path.suffix, 60) for path, size in sizes.items())
            cost = Cost(unpacked, 2 + unpacked / 1e8)
    # A classifier of labels holds each occurrence's chance of each concept, for 200 rounds.
    chances = rule == "extend_labels" and job.study.concepts * min(
        counts.of_study(job, "occurrences"), MOST_LEARNT
    )
    checksums = sum(sizes.values()) / 1e9
    return Cost(cost.bytes + 40 * chances, cost.seconds + checksums + chances / 1e6)


def _seconds(products: float, threads: int) -> float:
    return 2 + products / _PRODUCTS_PER_SECOND / threads
