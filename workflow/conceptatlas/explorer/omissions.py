"""What the results leave out, and why."""

from collections.abc import Iterator
from typing import Any

Record = dict[str, Any]

_REASONS = {
    "padding": "rows without a token",
    "reserved": "reserved placeholders",
    "special": "special tokens (embeddings.keep_special keeps them)",
    "no_row": "tokens without a row",
    "non_finite": "rows that are not finite",
    "zero": "rows of zeros",
    "restricted": "tokens that its restrict_to model lacks",
}
_REFERENCES = {
    "names": "evaluation.names is off.",
    "places": "evaluation.places is off.",
    "wordnet": "WordNet was not found, or evaluation.wordnet is off.",
}


def omissions(
    models: dict[str, Record],
    pairs: list[Record],
    edits: dict[str, Record],
    dropped: list[list[str]],
) -> Iterator[tuple[str, str]]:
    """Yield a subject and a sentence for each."""
    for name, summary in models.items():
        if counts := summary["excluded"]:
            listed = "; ".join(
                f"{_REASONS[why]}: {count:,}" for why, count in sorted(counts.items())
            )
            yield name, f"Set aside: {listed}."
        if rough := summary["hierarchy"].get("approximate_search"):
            yield (
                name,
                f"Its approximate search missed about {1 - rough['recall']:.0%} of the neighbours.",
            )
        if not summary["stability_runs"]:
            yield name, "Stability is unknown, since stability.runs is 0."
        if unmatched := summary["unmatched_words"]:
            yield name, f"{unmatched:,} of your words are not single tokens: see unmatched_words."
    used = {name for summary in models.values() for name in summary["evaluation"]["references"]}
    yield from (
        (name, f"Not scored: {why}") for name, why in _REFERENCES.items() if name not in used
    )
    for pair in pairs:
        if pair["note"]:
            yield (
                f"{pair['model_a']} and {pair['model_b']}",
                f"No score at k = {pair['k']}: {pair['note']}.",
            )
    for name, data in edits.items():
        if data["is_demo"]:
            yield name, "Real benchmarks were not used. 'data: real' under debias gives evidence."
        remarks = data["words"]["opening"]
        yield from ((name, text) for text in remarks if text.startswith(("Warning", "Not scored")))
    yield from ((name, f"This {kind}'s model is not in this run.") for kind, name in dropped)
