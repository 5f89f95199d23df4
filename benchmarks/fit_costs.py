"""Fit the factors in workflow/conceptatlas/costs.yaml to the logs of finished runs.

Give project folders, such as those of scale.py and calibrate.py. The terms stay as they are.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import yaml
from scipy.optimize import lsq_linear

from conceptatlas import costs
from measured_runs import JobCost, job_costs

HEADER = """\
# A job's memory and time: the sum of each factor times its term. The quantities in the terms come
# from workflow/rules/sizes.smk, and "start" is 1. benchmarks/fit_costs.py fits the factors.
"""
# Megabytes that a large model cannot do without, although small ones hide them among the rest:
# float32 for each weight, and for tuning also its gradient and Adam's two moments.
LEAST_PER_WEIGHT = defaultdict(
    lambda: 4e-6, tune_tagger=16e-6, tune_task=16e-6, score_tuned=8e-6, export_model=8e-6
)
# With few runs, a constant could otherwise stand in for a term that grows.
LONGEST_START, LEAST_START_MB = 15, 90
# Terms that the calibration's small experiments barely show.
FLOORS = {
    # An edit of many groups reaches every item, so one arm costs what the unedited model does.
    ("score_edit", "seconds", "products*item_words*seeds/threads"): 7e-11,
    ("score_tuned", "seconds", "products*test_words/threads"): 4e-11,
    ("judge_experiment", "mem_mb", "items*seeds*edits"): 0.005,
    ("judge_experiment", "seconds", "items*seeds*edits"): 0.0005,
    # What ward.py measures for 100,000 rows.
    ("cluster_layers", "mem_mb", "held*hidden"): 1.8e-5,
    ("cluster_layers", "seconds", "held*compared*hidden*layers/threads"): 4.3e-11,
    # Three float64 tables of each example's score for each concept.
    ("extend_labels", "mem_mb", "learnt*concepts"): 2.4e-5,
    # ReCoRD repeats a passage for each of its candidates.
    ("read_benchmark", "mem_mb", "input_bytes"): 3e-5,
}
# A fine-tune of hundreds of steps takes twice the memory of a short one. Without ceilings that
# would pass for the cost of its text or its weights, and MNLI would ask for over 100 GB.
CEILINGS = {("tune_task", "mem_mb", "characters"): 1e-5, ("tune_task", "mem_mb", "weights"): 17e-6}


def least_factor(rule: str, cost: str, term: str) -> float:
    in_memory = {"start": LEAST_START_MB, "weights": LEAST_PER_WEIGHT[rule]}
    return FLOORS.get((rule, cost, term), in_memory.get(term, 0) if cost == "mem_mb" else 0)


def most_factor(rule: str, cost: str, term: str) -> float:
    is_start = (cost, term) == ("seconds", "start")
    return CEILINGS.get((rule, cost, term), LONGEST_START if is_start else np.inf)


def fit(rule: str, cost: str, terms: list[str], jobs: list[JobCost]) -> tuple[dict, np.ndarray]:
    """Return factors with the least relative error, and each job's measure over its prediction."""
    measured = np.array([max(getattr(job, cost), 0.1) for job in jobs])
    values = np.array([[costs.term_value(term, job.size) for term in terms] for job in jobs])
    relative = values / measured[:, None]
    scale = np.where(relative.any(axis=0), relative.max(axis=0), 1)
    least = np.array([least_factor(rule, cost, term) for term in terms])
    most = np.array([most_factor(rule, cost, term) for term in terms])
    bounds = (least * scale, most * scale)
    factors = lsq_linear(relative / scale, np.ones(len(jobs)), bounds, method="bvls").x / scale
    if cost == "mem_mb":  # too little memory ends a job, so no measured run may exceed its formula
        factors *= max(1, (1 / (relative @ factors)).max())
    rounded = {term: float(f"{factor:.3g}") for term, factor in zip(terms, factors, strict=True)}
    return rounded, 1 / (relative @ factors)


def main(folders: list[Path]) -> None:
    by_rule = defaultdict(list)
    for job in (job for folder in folders for job in job_costs(folder)):
        by_rule[costs.formula_name(job.rule, job.size)].append(job)
    formulas = costs.formulas()
    print("| rule | runs | memory, measured over fitted | time, likewise |\n|---|---|---|---|")
    for rule, formula in formulas.items():
        spans = []
        for cost, terms in formula.items() if by_rule[rule] else ():
            formula[cost], ratios = fit(rule, cost, list(terms), by_rule[rule])
            spans.append(f"{ratios.min():.2f}-{ratios.max():.2f}")
        print(f"| {rule} | {len(by_rule[rule])} | {' | '.join(spans) or 'left as it was'} |")
    costs.FORMULAS.write_text(HEADER + yaml.safe_dump(formulas, sort_keys=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    main(parser.parse_args().folders)
