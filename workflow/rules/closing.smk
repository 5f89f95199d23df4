# The last lines of a run.

import sys
import time
from pathlib import Path

from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET

STARTED = time.time()


def say_where_results_are():
    results = Path("results").resolve()
    print(f"\nThe results are in {results}", file=sys.stderr)
    for folder, content in (
        ("report", "open index.html in a browser; figures and tables to publish"),
        ("models", "each model's communities and their evidence; start with NAME/findings"),
        ("matching", "the communities that models have in common"),
        ("alignment", "scores, and each k's matrix as CSV and heatmap"),
        ("debias", "each experiment's edited models and scores; start with NAME/verdict.txt"),
        ("tasks", "each study's loss with fewer rows, and its scores on benchmarks"),
        ("layers", "each study's concepts, layer by layer; start with NAME/alignment.parquet"),
    ):
        if (results / folder).is_dir():
            print(f"  {folder:<10} {content}", file=sys.stderr)
    was_evaluated = any(results.glob("models/*/precision.parquet"))
    if was_evaluated and PLAN.config.evaluation.wordnet == "auto" and not PLAN.wordnet:
        print(f"WordNet was not found, so it is left out. {HOW_TO_GET_WORDNET}", file=sys.stderr)


def repeat_errors():
    """Show this run's errors again, since other jobs' lines have scrolled them away."""
    unread = []
    for log in sorted(Path("results/logs").rglob("*.log")):
        if log.stat().st_mtime >= STARTED:
            _, found, message = log.read_text("utf-8", "replace").partition(" ERROR ")
            if found:
                print(f"\n{log}:\n{message}", file=sys.stderr)
                if log.parent.name in ("download_model", "read_embeddings"):
                    unread.append(f"'{log.stem}'")
    if unread and len(PLAN.names) > 1:
        print(
            f"The summaries wait for {', '.join(unread)}. Correct that, or take it out of the "
            "config, and run again: finished work is kept.",
            file=sys.stderr,
        )
