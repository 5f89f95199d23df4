"""``conceptatlas show``: one word's path down a model's hierarchy."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.api.lookup import members_of
from conceptatlas.api.results import Results
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.findings import FLAGS
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.evaluation.words import Words
from conceptatlas.io.text import printable

_WIDTH = 100
_INDENT = " " * 4


def word_path(results: Results, model: str, word: str, members: int) -> Iterator[str]:
    """Yield the lines to print. Without an evaluation, they hold the paths and members alone."""
    embeddings, hierarchy = results.embeddings(model), results.hierarchy(model)
    words, kept = Words(embeddings.tokens), embeddings.kept_ids.tolist()
    row, *others = words.asked_for(word, model)
    yield f"{printable(words.spellings[row])} is token {kept[row]} of {model}."
    if others:
        listed = " ".join(printable(words.spellings[other]) for other in others)
        yield f"Other tokens for this word, which you can ask for: {listed}"
    try:
        evaluation, missing = results.evaluation(model), None
    except ConceptAtlasError as error:
        evaluation, missing = None, error

    model_tree = ClusteredEmbeddings(embeddings, hierarchy)
    row_of = {token_id: place for place, token_id in enumerate(kept)}
    for depth, number in enumerate(model_tree.partitions.levels[:, row]):
        (step,) = hierarchy.tree.slice(number, 1).to_pylist()
        size = step["size"]
        yield ""
        yield f"k = {step['k']}  {step['community']}  {size:,} token{'s' * (size > 1)}"
        if evaluation:
            (named,) = evaluation.community_names.slice(number, 1).to_pylist()
            yield from (f"{_INDENT}{line}" for line in _evidence(evaluation, named))
        parts: dict[str, list[str]] = {"with": [], "fringe": []}
        confidence = evaluation.confidence if evaluation else None
        for member in members_of(model_tree, confidence, depth, number).to_pylist():
            if member["token_id"] != kept[row]:
                shown = printable(words.shown(row_of[member["token_id"]]))
                parts["fringe" if member["core"] is False else "with"].append(shown)
            elif member["core"] is not None:
                place = "core" if member["core"] else "fringe"
                yield f"{_INDENT}confidence {member['confidence']:.2f}, in the {place}"
        for title, fellows in parts.items():
            more = [f"and {len(fellows) - members:,} more"] if len(fellows) > members else []
            listed = ", ".join([*fellows[:members], *more]) or "no other token" * (size == 1)
            yield from textwrap.wrap(
                f"{title:<11}{listed}" if fellows or (listed and title == "with") else "",
                _WIDTH,
                initial_indent=_INDENT,
                subsequent_indent=_INDENT + " " * 11,
                break_on_hyphens=False,
            )
    if missing:
        yield f"\nNo names or evidence are shown: {missing}"


def _about(table: pa.Table, path: str) -> pa.Table:
    return table.filter(pc.field("community") == path)


def _evidence(evaluation: Evaluation, named: dict[str, Any]) -> Iterator[str]:
    path = named["community"]
    yield f"name       {printable(named['name'])}"
    if evaluation.suggested_names is not None:
        for row in _about(evaluation.suggested_names, path).to_pylist():
            if row["suggestion"]:
                yield f"suggested  {row['suggestion']} ({row['origin']})"
    for row in _about(evaluation.precision, path).to_pylist():
        if all(row[key] == named[key] for key in ("reference", "facet", "label")):
            q_value = f"= {row['q_value']:.1g}" if row["q_value"] > 1e-300 else "< 1e-300"
            yield (
                f"precision  {row['precision']:.2f} in {row['reference']}, against a base rate of "
                f"{row['base_rate']:.2g} and {row['shuffled']:.2g} shuffled; q {q_value}"
            )
    (stable,) = _about(evaluation.stability, path).to_pylist()
    if stable["stability"] is not None:
        yield f"stability  {stable['stability']:.2f}, at worst {stable['lowest']:.2f}"
    (flags,) = _about(evaluation.flags, path).to_pylist()
    reasons = {
        "spelling": f"a member {printable(flags['spelling_rule'] or '')}",
        "norm": "the rows' lengths set it apart",
        "undertrained": f"{flags['undertrained_share']:.0%} of its tokens",
    }
    yield from (f"flag       {flag}: {reasons[flag]}" for flag in FLAGS if flags[flag])
