"""Sentences of words as model inputs, such that every word gets exactly one prediction."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Window(NamedTuple):
    sentence: int
    ids: list[int]
    firsts: list[int]  # each word's first piece
    stops: list[int]  # the place after its last


def word_windows(
    tokenizer: Any, sentences: Sequence[list[str]], max_length: int, start: int | None = None
) -> list[Window]:
    """Cut long sentences between words. A word that the tokenizer drops becomes its unknown.

    ``start`` opens each window, if the tokenizer puts nothing there itself.
    """
    frame = tokenizer("a", return_special_tokens_mask=True)
    is_special = frame["special_tokens_mask"]
    opening = frame["input_ids"][: is_special.index(0)] or [start] * (start is not None)
    closing = frame["input_ids"][len(is_special) - is_special[::-1].index(0) :]
    room = max_length - len(opening) - len(closing)
    words = list({word: None for sentence in sentences for word in sentence})
    encoded = tokenizer(
        [f" {word}" for word in words], add_special_tokens=False, split_special_tokens=True
    )
    stand_in = [tokenizer.unk_token_id or 0]
    pieces = {
        word: ids[:room] or stand_in for word, ids in zip(words, encoded["input_ids"], strict=True)
    }
    pieces["<unk>"] = stand_in  # WikiText's mark for a rare word
    windows = []
    for number, sentence in enumerate(sentences):
        windows.append(Window(number, [*opening], [], []))
        for word in sentence:
            if len(windows[-1].ids) - len(opening) + len(pieces[word]) > room:
                windows.append(Window(number, [*opening], [], []))
            windows[-1].firsts.append(len(windows[-1].ids))
            windows[-1].ids.extend(pieces[word])
            windows[-1].stops.append(len(windows[-1].ids))
    for window in windows:
        window.ids.extend(closing)
    return windows
