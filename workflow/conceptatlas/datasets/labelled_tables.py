"""Which columns of a user's labelled examples hold the first text, and which the second."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.examples import Record

PAIRS = (
    *(("text", "text_pair"), ("premise", "hypothesis"), ("question", "sentence")),
    *(("sentence1", "sentence2"), ("question1", "question2"), ("text1", "text2")),
    *(("sentence_1", "sentence_2"), ("text_1", "text_2"), ("text_a", "text_b"), ("text", "text2")),
    *(("query", "text"), ("query", "passage"), ("query", "document")),
)
_SINGLE = ("text", "template", "templates", "sentence", "sentence1", "premise", "comment_text")
_NAMES_A_TEXT = re.compile(
    r"(.*_)?(text|sentence|question|query|answer|hypothesis|passage|context|aspect|pair)_?[\dab]?"
)
_DESCRIBES_THE_ROW = re.compile(
    r"(.*_)?(notes?|remarks?|source|group|identity|ident|category|annotator|author)|label_.*"
)
_TWO_WORDS = re.compile(r"[^\W\d_]\S*\s+\S*[^\W\d_]|[\u0e00-\u0e7f\u3040-\u9fff]{4}")


def text_columns(records: Sequence[Record], labels: Collection[str], path: Path) -> list[str]:
    """Return one column, or the two of a pair. Any other column of texts is an error."""
    headings = dict.fromkeys(key for row in records for key in row)
    names = [name for name in headings if name not in labels and _filled(records, name)]
    texts = [name for name in names if _holds_text(records, name)]
    pair = next((pair for pair in PAIRS if {*pair} <= {*names}), None)
    first = next((name for name in _SINGLE if name in names), None)
    chosen = [*pair] if pair else [first] if first else texts[:1]
    if not chosen:
        raise ConceptAtlasError(
            f"{path} holds no text beside its labels. Give the columns 'text' and 'label', or name "
            "a 'task'."
        )
    if others := [name for name in texts if name not in chosen]:
        raise ConceptAtlasError(
            f"{path} has texts in '{others[0]}' as well as in '{chosen[0]}'. If the model takes a "
            "pair, head its first text 'text' and its second 'text_pair'. Otherwise head the "
            "model's text 'text', and the other column 'notes'."
        )
    return chosen


def _filled(records: Sequence[Record], name: str) -> list[str]:
    cells = (record.get(name) for record in records)
    return [cell for cell in cells if isinstance(cell, str) and cell.strip()]


def _holds_text(records: Sequence[Record], name: str) -> bool:
    if _DESCRIBES_THE_ROW.fullmatch(name):
        return False
    cells = _filled(records, name)
    is_prose = 4 * sum(bool(_TWO_WORDS.search(cell)) for cell in cells) > len(records)
    return is_prose or bool(_NAMES_A_TEXT.fullmatch(name))
