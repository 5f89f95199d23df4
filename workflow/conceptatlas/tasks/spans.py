"""Questions about long passages: overlapping windows in, and one answer out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

_LONGEST_ANSWER = 30
QUESTIONS_AT_ONCE = 2000


class SpanWindow(NamedTuple):
    question: int
    inputs: dict[str, Any]
    first: int  # the passage's first token in the window
    offsets: np.ndarray  # of each of its tokens there, in the passage's text
    targets: dict[str, int]  # position 0 stands for "no answer here"


def span_windows(tokenizer: Any, rows: pa.Table, encoding: dict[str, Any]) -> list[SpanWindow]:
    """A question gets up to a quarter of a window, and windows overlap by a third."""
    longest, windows = encoding["max_length"], []
    for start in range(0, len(rows), QUESTIONS_AT_ONCE):
        part = rows.slice(start, QUESTIONS_AT_ONCE).to_pydict()
        whole = tokenizer(
            part["first"],
            part["second"],
            return_offsets_mapping=True,
            **encoding | {"max_length": None},
        )
        all_offsets = whole.pop("offset_mapping")
        for place, (begin, answers) in enumerate(zip(part["label"], part["answers"], strict=True)):
            sides = np.array([-1 if side is None else side for side in whole.sequence_ids(place)])
            question, passage = np.flatnonzero(sides == 0), np.flatnonzero(sides == 1)
            frame = np.union1d(np.flatnonzero(sides < 0), question[: longest // 4])
            room, offsets = longest - len(frame), np.array(all_offsets[place], np.int32)
            overlap = min(longest // 3, room - 1)
            for skipped in range(0, max(1, len(passage) - overlap), room - overlap):
                shown = passage[skipped : skipped + room]
                kept = np.union1d(frame, shown)
                first = int(np.searchsorted(kept, shown[0])) if len(shown) else 0
                span = _tokens_of(offsets[shown], int(begin), answers[0]) if answers else None
                places = (first + span[0], first + span[1]) if span else (0, 0)
                inputs = {
                    key: np.array(values[place], np.int32)[kept] for key, values in whole.items()
                }
                targets = dict(zip(("start_positions", "end_positions"), places, strict=True))
                windows.append(SpanWindow(start + place, inputs, first, offsets[shown], targets))
    return windows


def _tokens_of(offsets: np.ndarray, begin: int, answer: str) -> tuple[int, int] | None:
    begin, end = begin + len(answer) - len(answer.lstrip()), begin + len(answer.rstrip())
    inside = np.flatnonzero((offsets[:, 1] > begin) & (offsets[:, 0] < end))
    if not len(inside) or offsets[0, 0] > begin or offsets[-1, 1] < end:
        return None
    return int(inside[0]), int(inside[-1])


def best_answers(
    windows: Sequence[SpanWindow],
    logits: Sequence[np.ndarray],
    passages: Sequence[str],
    may_lack_answer: bool,
) -> list[str]:
    """``logits`` has each window's starts and ends. "No answer" must win in every window."""
    answers = [""] * len(passages)
    best = np.full(len(passages), -np.inf)
    none = np.full(len(passages), np.inf)
    for (question, _, first, offsets, _), (starts, ends) in zip(windows, logits, strict=True):
        none[question] = min(none[question], starts[0] + ends[0])
        if not len(offsets):
            continue
        places = np.arange(len(offsets))
        lengths = places - places[:, None]
        sums = starts[first + places, None] + ends[first + places]
        sums[(lengths < 0) | (lengths >= _LONGEST_ANSWER)] = -np.inf
        start, end = divmod(int(sums.argmax()), len(places))
        if sums[start, end] > best[question]:
            best[question] = sums[start, end]
            answers[question] = passages[question][offsets[start, 0] : offsets[end, 1]].strip()
    lacks_answer = may_lack_answer & (none > best)
    return ["" if lacks else answer for answer, lacks in zip(answers, lacks_answer, strict=True)]
