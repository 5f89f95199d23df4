"""The suspects of a vocabulary, from its tables and its tokenizer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.documents import Document
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.evaluation.undertrained import IMPOSSIBLE_BYTES, unused_rows
from conceptatlas.health.reading import refuse_ignored_adapter
from conceptatlas.health.rows import Fault, Inspection, inspect_rows
from conceptatlas.health.usage import (
    Generation,
    corpus_counts,
    frame_tokens,
    template_tokens,
    unreachable,
)
from conceptatlas.io.tables import provenance, with_provenance

# A token is listed with the first of these that it has.
PROBLEMS = (
    *("no_row", "non_finite", "zero", "initial", "untrained"),
    *("duplicate", "near_duplicate", "unreachable"),
)
SCHEMA = pa.schema(
    {"token_id": pa.int64(), "token": pa.string(), "text": pa.string(), "problem": pa.string()}
    | {"score": pa.float64(), "verified": pa.bool_(), "probability": pa.float64()}
    | {"broken": pa.bool_(), "in_template": pa.bool_(), "corpus_uses": pa.int64()}
    | {"table": pa.string(), "sign": pa.string(), "twin_id": pa.int64()}
    | {"also": pa.list_(pa.string())}
)
_SHARE_TO_VERIFY, _CONTROLS = 0.02, 40
_NOT_JUDGED = ("padding", "restricted")


def find_suspects(
    model: Embeddings,
    output: np.ndarray | None,
    tokenizer: Any,
    texts: Sequence[Document],
    generating: Generation,
) -> pa.Table:
    """Return a row per suspect. Rows without a ``problem`` are only worth putting to the model.

    ``output`` is the output layer's table, if the model has one of its own.
    """
    columns = model.tokens.to_pydict()
    reasons, notes = columns["excluded"], []
    refuse_ignored_adapter(model.provenance)
    if tokenizer is None and texts:
        raise ConceptAtlasError(
            f"{model.provenance['source']} has no tokenizer that can count a corpus's tokens. "
            "Set its 'tokens' to a tokenizer's folder, or leave the corpus out."
        )
    framing = template_tokens(tokenizer) if tokenizer else None
    in_template = {*(framing or ()), *generating.given, *generating.written}
    around_every_text = {*(frame_tokens(tokenizer) if tokenizer else ()), *generating.given}
    uses = corpus_counts(tokenizer, texts) if texts else Counter()
    if tokenizer and framing is None:
        notes.append(
            "The chat template refuses every plain conversation, so its tokens are unknown."
        )
    # Placeholders and the padding are untrained by design, which matters only once they are used.
    spare = {row for row, reason in enumerate(reasons) if reason == "reserved"}
    spare |= {
        row
        for row, text in enumerate(columns["text"])
        if text and text.lower().strip("<|>[]") == "pad" and text.lower() != "pad"
    }
    spare = (spare | {getattr(tokenizer, "pad_token_id", -1)}) - in_template - {*uses}
    rows = np.array(
        [
            row
            for row, reason in enumerate(reasons)
            if reason not in _NOT_JUDGED and row not in spare
        ]
    )
    keys: list[object] = [*zip(columns["bytes"], columns["word_start"], strict=True)]

    found: dict[int, list[tuple[Fault, str | None]]] = defaultdict(list)
    inspections = {}
    for side, table in {"input": model.vectors, "output": output}.items():
        if table is not None:
            in_table, unused = rows[rows < len(table)], unused_rows(model.tokens, len(table))
            inspections[side] = inspect_rows(table, in_table, unused, keys)
            rowless = (Fault(row, "no_row", 1.0) for row in rows[len(in_table) :].tolist())
            for fault in (*inspections[side].faults, *(rowless if side == "input" else ())):
                if fault.row not in around_every_text or _harms_a_frame(fault, side, generating):
                    found[fault.row].append((fault, side))
    unreached = {row for row in rows.tolist() if columns["bytes"][row] in IMPOSSIBLE_BYTES}
    if tokenizer:
        ordinary = (row for row in rows.tolist() if reasons[row] not in ("special", "reserved"))
        unreached |= unreachable(tokenizer, model.tokens, ordinary)
    else:
        notes.append("Without a tokenizer that transformers loads, no text was encoded.")
    for row in unreached - {*uses} - in_template:
        found[row].append((Fault(row, "unreachable", 1.0), None))

    records = []
    for row, score in (_least_trained(inspections) | dict.fromkeys(found, 0.0)).items():
        record = {"token_id": row, "token": columns["token"][row], "text": columns["text"][row]}
        record |= {"in_template": row in in_template, "corpus_uses": uses[row] if texts else None}
        records.append(
            record | (_described(found[row]) if row in found else {"score": score, "also": []})
        )
    plain = [
        row
        for row in inspections["input"].sound.tolist()
        if reasons[row] is None and row not in found
    ]
    facts = {"model": model.provenance, "tokens": len(rows), "notes": notes}
    # A file of vectors has no tokenizer, and so nothing that could be in use.
    facts["knows_uses"] = framing is not None or not (tokenizer or "dtype" in model.provenance)
    facts |= {
        "texts": len(texts),
        "controls": plain[len(plain) // (2 * _CONTROLS) :: 1 + len(plain) // _CONTROLS],
    }
    facts |= {
        "special": [
            record["token_id"]
            for record in records
            if reasons[record["token_id"]] in ("special", "reserved")
        ]
    }
    return with_provenance(pa.Table.from_pylist(records, SCHEMA), **facts)


def unverified(suspects: pa.Table, reason: str) -> pa.Table:
    facts = provenance(suspects)
    facts["notes"].append(f"Not verified: {reason.rstrip('.')}.")
    return with_provenance(suspects, **facts)


def _harms_a_frame(fault: Fault, side: str, generating: Generation) -> bool:
    """Tell a fault from what is usual for a token that stands around every text, such as [CLS]."""
    if side == "output" and fault.row not in generating.written:
        return fault.problem == "non_finite"  # the model only reads this token
    # However well it is trained, such a token resembles no other, and so can look random.
    return (fault.problem, fault.sign) != ("untrained", "like_noise")


def _described(faults: list[tuple[Fault, str | None]]) -> dict[str, Any]:
    first = min(
        (fault for fault, _ in faults),
        key=lambda fault: (PROBLEMS.index(fault.problem), -fault.score),
    )
    sides = {side for fault, side in faults if fault.problem == first.problem}
    return {
        "problem": first.problem,
        "score": first.score,
        "sign": first.sign,
        "twin_id": next((fault.twin for fault, _ in faults if fault.twin is not None), None),
        "table": "both" if len(sides) > 1 else sides.pop(),
        "also": sorted(
            {fault.problem for fault, _ in faults} - {first.problem}, key=PROBLEMS.index
        ),
    }


def _least_trained(inspections: dict[str, Inspection]) -> dict[int, float]:
    """Return the rows that look least trained, with their scores.

    A table that the output layer uses is ranked by direction, and any other by length.
    """
    found: dict[int, float] = {}
    for side, inspection in inspections.items():
        signs = inspection.signs
        if not signs:
            continue
        if side == "input" and len(inspections) > 1:
            score = signs["shrunk"].score
        elif signs["like_unused"].score.any():
            score = signs["like_unused"].score
        else:
            score = signs["at_mean"].score
        first = np.argsort(-score, kind="stable")[: int(_SHARE_TO_VERIFY * len(score))]
        found |= dict(zip(inspection.sound[first].tolist(), score[first].tolist(), strict=True))
    return found
