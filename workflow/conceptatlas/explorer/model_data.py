"""One model for the page: what the map and tree need at once, and parts that load on demand."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.parallel import blocks
from conceptatlas.core.row_blocks import row_blocks
from conceptatlas.evaluation.confidence import CORE_FROM, in_core
from conceptatlas.evaluation.findings import FLAGS, Findings
from conceptatlas.evaluation.labels import LABEL
from conceptatlas.evaluation.naming import phrase
from conceptatlas.evaluation.overview import headlines, level_rows
from conceptatlas.evaluation.partitions import ClusteredEmbeddings, Partitions
from conceptatlas.evaluation.significance import divergence
from conceptatlas.explorer.marks import PALETTE, anchors, colours
from conceptatlas.io.tables import provenance
from conceptatlas.io.text import printable
from conceptatlas.search.neighbours import Neighbours

NEIGHBOURS_SHOWN = 15
_TOKENS_PER_FILE, _COMMUNITIES_PER_FILE = 8192, 2048
_MOST_LABELS = 8
_LARGEST_HOME = 300
_EVIDENCE = (
    *("reference", "facet", "label", "hits", "precision", "base_rate", "shuffled", "recall"),
    *("q_value", "significant", "core_precision", "phrase"),
)


def model_files(
    model: ClusteredEmbeddings,
    findings: Findings,
    points: np.ndarray,
    neighbours: Neighbours,
    suggestions: pa.Table | None,
    confidence: pa.Table,
    core_precision: pa.Table,
) -> Iterator[tuple[str, Any]]:
    """Yield each file's name and content. Tokens go by their row among those that were kept."""
    partitions, count = model.partitions, min(NEIGHBOURS_SHOWN, neighbours.indices.shape[1])
    yield (
        "model",
        {
            "ks": partitions.ks,
            "ids": partitions.token_ids.astype(np.uint32),
            "texts": [printable(text) for text in model.words.texts],
            **_spellings(model),
            "coreFrom": CORE_FROM,
            "starts": np.array(model.words.starts, np.uint8),
            "points": np.round(points * 65535).astype(np.uint16),
            "leaves": partitions.levels[-1].astype(np.uint32),
            "homeDepths": home_depths(partitions, in_core(partitions, confidence)),
            "names": findings.names["name"].to_pylist(),
            **_tree(partitions, points),
            "palette": PALETTE,
            "neighbours": count,
            "tokensPerFile": _TOKENS_PER_FILE,
            "communitiesPerFile": _COMMUNITIES_PER_FILE,
            "evidenceColumns": _EVIDENCE,
        },
    )
    yield from _by_level(model, confidence)
    blocked = row_blocks(model.embeddings.vectors, partitions.token_ids)
    columns = {
        "stability": findings.stability["stability"].to_numpy(),
        "lengths": np.concatenate([np.linalg.norm(rows, axis=1) for _, rows in blocked]),
    }
    yield "columns", {key: values.astype(np.float32) for key, values in columns.items()}
    for number, rows in enumerate(blocks(len(points), _TOKENS_PER_FILE)):
        similarity = np.round(100 * (1 - neighbours.distances[rows, :count].clip(0, 2)))
        content = {"rows": neighbours.indices[rows, :count], "percent": similarity.astype(np.int8)}
        yield f"neighbours-{number}", content
    evidence = _evidence(partitions, findings, core_precision)
    suggested = {
        row["community"]: row["suggestion"] for row in (suggestions or pa.table({})).to_pylist()
    }
    for number, span in enumerate(blocks(len(partitions.sizes), _COMMUNITIES_PER_FILE)):
        yield (
            f"communities-{number}",
            list(_details(partitions, findings, span, evidence, suggested)),
        )


def home_depths(partitions: Partitions, core: np.ndarray) -> np.ndarray:
    """Return the level at which the page opens each token.

    That is its first community that is small enough to read and has the token in its core. A token
    that is in no such core opens in its first small community, or else in its last.
    """
    sizes = partitions.sizes[partitions.levels]
    is_small = sizes <= _LARGEST_HOME
    is_small[-1] = True
    is_firm = is_small & core & (sizes > 1)
    depths = np.where(is_firm.any(axis=0), is_firm.argmax(axis=0), is_small.argmax(axis=0))
    return depths.astype(np.uint16)


def _spellings(model: ClusteredEmbeddings) -> dict[str, Any]:
    """What the page needs to tell all tokens apart, and to explain those that it lacks."""
    words, ids = model.words, model.partitions.token_ids
    shown = [printable(words.shown(row)) for row in range(len(ids))]
    counts = Counter(shown)
    alike = {
        row: text if words.starts[row] or text.startswith("##") else f"##{text}"
        for row, text in enumerate(shown)
        if counts[text] > 1
    }
    counts = Counter(alike.values()) + Counter(text for text in shown if counts[text] == 1)
    reasons = (
        ~pc.field("excluded").isin(["restricted", "padding"]) & pc.field("excluded").is_valid()
    )
    aside = model.embeddings.tokens.filter(reasons).to_pylist()
    return {
        "lookalikes": {
            row: text + f" (id {ids[row]})" * (counts[text] > 1) for row, text in alike.items()
        },
        "unprintable": {
            row: text for row, text in enumerate(words.texts) if printable(text) != text
        },
        "aside": [(printable(row["token"]), row["excluded"].replace("_", " ")) for row in aside],
    }


def _by_level(model: ClusteredEmbeddings, confidence: pa.Table) -> Iterator[tuple[str, Any]]:
    shape, ordered = model.partitions.levels.shape, model.typical_first
    shares = confidence["confidence"].to_numpy().astype(np.float32).reshape(shape)
    core = in_core(model.partitions, confidence).astype(np.uint8)
    rows = np.concatenate(ordered).reshape(shape)
    ranks = np.concatenate(
        [np.arange(len(members), dtype=np.uint32) for members in ordered]
    ).reshape(shape)
    for depth in range(shape[0]):
        place = ranks[depth, np.argsort(rows[depth])]
        yield f"level-{depth}", {"place": place, "confidence": shares[depth], "core": core[depth]}


def _tree(partitions: Partitions, points: np.ndarray) -> dict[str, np.ndarray]:
    parents = np.full(len(partitions.sizes), -1, np.int32)
    parents[partitions.levels[1:]] = partitions.levels[:-1]
    labelled = [anchors(points, level) for level in partitions.levels]
    shades = [
        colours(points[rows], partitions.sizes[level[rows]], parents[level[rows]])
        for rows, level in zip(labelled, partitions.levels, strict=True)
    ]
    return {
        "parents": parents,
        "sizes": partitions.sizes.astype(np.uint32),
        "anchors": np.concatenate(labelled).astype(np.uint32),
        "colours": np.concatenate(shades).astype(np.uint8),
    }


def _evidence(
    partitions: Partitions, findings: Findings, cores: pa.Table
) -> dict[int, list[tuple[Any, ...]]]:
    """Keep each community's strongest significant labels, or else the one that came nearest.

    The label that the community is named after goes first.
    """
    precision = findings.precision.append_column("core_precision", cores["precision"])
    precision = precision.filter(pc.field("precision") > pc.field("base_rate"))
    owner = partitions.numbers_of(precision)
    named = findings.names.select(LABEL).take(owner)
    agrees = [pc.equal(precision[key], named[key]).fill_null(False).to_numpy() for key in LABEL]
    significant = precision["significant"].to_numpy().astype(bool)
    strength = divergence(precision["precision"].to_numpy(), precision["base_rate"].to_numpy())
    order = np.lexsort((-strength, ~significant, ~np.all(agrees, axis=0), owner))
    place = np.arange(len(order)) - np.searchsorted(owner[order], owner[order])
    kept = order[(place == 0) | (significant[order] & (place < _MOST_LABELS))]
    records = precision.select(_EVIDENCE[:-1]).take(kept).to_pylist()
    rows: dict[int, dict[str, tuple[Any, ...]]] = defaultdict(dict)
    for community, row in zip(owner[kept].tolist(), records, strict=True):
        rows[community].setdefault(text := phrase(row), (*row.values(), text))
    return {community: [*by_phrase.values()] for community, by_phrase in rows.items()}


def _details(
    partitions: Partitions,
    findings: Findings,
    span: slice,
    evidence: dict[int, list[tuple[Any, ...]]],
    suggested: dict[str, str | None],
) -> Iterator[dict[str, Any]]:
    tables = (
        table[span].to_pylist() for table in (findings.names, findings.stability, findings.flags)
    )
    for community, (named, stable, flags) in enumerate(zip(*tables, strict=True), span.start):
        reasons = {
            "spelling": f"Spelling alone explains it: a member {flags['spelling_rule']}.",
            "norm": "The lengths of its rows alone explain it.",
            "undertrained": f"{flags['undertrained_share']:.0%} of its tokens look under-trained.",
        }
        details = {
            "hash": named["members_hash"],
            "isNamed": named["label"] is not None,
            "stability": [stable["stability"], stable["lowest"]],
            "flags": [printable(reasons[flag]) for flag in FLAGS if flags[flag]],
            "evidence": evidence.get(community),
            "suggestion": suggested.get(named["community"]),
        }
        yield {key: value for key, value in details.items() if value}


def model_summary(
    model: ClusteredEmbeddings, findings: Findings, agreement: pa.Table
) -> dict[str, Any]:
    header, *levels = level_rows(findings, agreement)
    reasons = model.embeddings.tokens["excluded"].drop_null().to_pylist()
    return {
        "tokens": len(model.partitions.token_ids),
        "excluded": Counter(reasons),
        "levels": [dict(zip(header, row, strict=True)) for row in levels],
        "headlines": headlines(findings),
        "hierarchy": model.hierarchy.provenance,
        "evaluation": provenance(findings.precision),
        "stability_runs": provenance(findings.stability)["settings"]["runs"],
    }
