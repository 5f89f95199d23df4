"""A vocabulary's health: the suspects in the order in which they matter, and that in words."""

import os
import string
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.health.suspects import PROBLEMS, SCHEMA
from conceptatlas.io.ownership import headed
from conceptatlas.io.tables import provenance, rows_of, with_provenance
from conceptatlas.io.text import first_few, write_csv

IS_A_LIST_OF_SUSPECTS = headed(SCHEMA.names)
IN_WORDS = {
    "no_row": "without a row",
    "non_finite": "not finite",
    "zero": "all zeros",
    "initial": "still as a resize left them",
    "untrained": "untrained",
    "duplicate": "copies of another row",
    "near_duplicate": "near copies of another row",
    "unreachable": "unreachable by any text",
}
_KEYBOARD = {*string.ascii_letters, *string.digits, *string.punctuation, *" \t\n\r", "\r\n"}
_SPACE_NAMES = {" ": "space", "\t": "tab", "\n": "line feed", "\r": "carriage return"}


@dataclass(frozen=True, repr=False, eq=False)
class Health:
    """Which rows of a vocabulary are broken.

    Attributes:
        tokens: A row per suspect, those in use first: its ``problem`` and ``score``, whether the
            model fails on it (``verified``), whether it counts as ``broken``, and its uses.
    """

    tokens: pa.Table
    _repair: Callable[[Path], None] | None = None

    @property
    def provenance(self) -> dict[str, Any]:
        """The model, notes and package versions behind this check."""
        return provenance(self.tokens)

    @property
    def in_use(self) -> pa.Table:
        """The broken tokens that a corpus, a chat, the tokenizer's frame or generation uses."""
        is_used = pc.field("in_template") | (pc.field("corpus_uses") > 0)
        return self.tokens.filter(pc.field("broken") & is_used)

    @property
    def findings(self) -> list[str]:
        """A sentence for what is in use, one for what was verified, and one for all the rest."""
        return [*_findings(self)]

    def repair(self, folder: str | os.PathLike[str]) -> Path:
        """Start each broken row anew, and save a model that plain ``from_pretrained`` loads.

        Raises:
            ConceptAtlasError: The source is no whole model, or a file of yours would be lost.
        """
        if self._repair is None:
            raise ConceptAtlasError(
                "Only a whole model can be repaired. Call check_vocabulary on its folder or its "
                "Hugging Face id, or list it under health.repair."
            )
        self._repair(target := Path(folder).expanduser().resolve())
        return target

    def __repr__(self) -> str:
        title = f"<Health of {self.provenance['tokens']:,} tokens>"
        return "\n  ".join([title, *self.findings, *self.provenance["notes"]])


def concluded(suspects: pa.Table) -> pa.Table:
    """Keep what has a problem or was verified, and say what counts as broken."""
    rows = [row for row in suspects.to_pylist() if row["problem"] or row["verified"]]
    for row in rows:
        row["problem"] = row["problem"] or "untrained"
        is_cleared = row["problem"] == "untrained" and row["verified"] is False
        is_mild = row["problem"] in ("near_duplicate", "unreachable") and not row["verified"]
        row["broken"] = not (is_cleared or is_mild)

    def weight(row: dict[str, Any]) -> tuple[Any, ...]:
        uses = not row["in_template"], -(row["corpus_uses"] or 0), not _is_everyday(row)
        kind = PROBLEMS.index(row["problem"])
        return not row["broken"], *uses, not row["verified"], kind, -row["score"], row["token_id"]

    facts = {
        key: value
        for key, value in provenance(suspects).items()
        if key not in ("controls", "special")
    }
    return with_provenance(pa.Table.from_pylist(sorted(rows, key=weight), SCHEMA), **facts)


def write_suspects(tokens: pa.Table, path: Path) -> None:
    also = pc.binary_join(tokens["also"], " ")
    rows = rows_of(tokens.drop_columns("also").append_column("also", also))
    write_csv(rows, path, for_excel=True, replaces=IS_A_LIST_OF_SUSPECTS)


def shown_text(suspect: dict[str, Any]) -> str:
    """Keep WordPiece's mark of a piece, or its broken "##;" would pass for the ordinary ";"."""
    return suspect["token"] if suspect["token"] == f"##{suspect['text']}" else suspect["text"]


def _is_everyday(suspect: dict[str, Any]) -> bool:
    """Whether it is one key of a keyboard, which any text can hold, as a tab is."""
    is_reachable = "unreachable" not in (suspect["problem"], *suspect["also"])
    return is_reachable and shown_text(suspect) in _KEYBOARD


def _findings(health: Health) -> Iterator[str]:
    facts, used = health.provenance, health.in_use.to_pylist()
    if framing := [shown_text(row) for row in used if row["in_template"]]:
        users = "The chat template, the tokenizer or generation"
        yield f"{users} uses broken tokens: {first_few(framing)}."
    if counted := sorted(
        (row for row in used if row["corpus_uses"]), key=lambda row: -row["corpus_uses"]
    ):
        listed = first_few([f"{shown_text(row)} ({row['corpus_uses']:,})" for row in counted])
        yield f"The corpus uses broken tokens, this often: {listed}."
    rows = health.tokens.to_pylist()
    # Without a corpus, only such tokens show that a fault can matter.
    uncounted = [row for row in rows if row["broken"] and not facts["texts"]]
    if everyday := [row["text"] for row in uncounted if _is_everyday(row)]:
        listed = first_few([*dict.fromkeys(_SPACE_NAMES.get(text, text) for text in everyday)])
        yield f"Ordinary text can hold broken tokens: {listed}."
    verified = health.tokens.filter(pc.field("verified")).sort_by("probability")
    if failed := [*map(shown_text, verified.to_pylist())]:
        yield f"The model cannot even repeat {len(failed):,} of its tokens: {first_few(failed, 5)}."
    counts = Counter(row["problem"] for row in rows if row["broken"] or row["verified"] is None)
    listed = ", ".join(
        f"{counts[problem]:,} {IN_WORDS[problem]}" for problem in PROBLEMS if counts[problem]
    )
    is_clear = not used and facts["texts"] and facts.get("knows_uses", True)
    uses = " No token in use is broken." if is_clear else ""
    if uncounted:
        uses = " No corpus was counted, so it is unknown whether your texts use them."
    if listed:
        yield f"Of {facts['tokens']:,} tokens: {listed}.{uses}"
    else:
        yield f"None of its {facts['tokens']:,} tokens shows a fault.{uses}"
