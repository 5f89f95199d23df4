"""Sentences of words as model inputs, such that every word gets exactly one prediction."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

_SENTENCES_AT_ONCE = 1024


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
    opening, closing = frame_of(tokenizer, start)
    room = max_length - len(opening) - len(closing)
    windows, stand_in = [], [tokenizer.unk_token_id or 0]
    for number, (sentence, pieces) in enumerate(
        zip(sentences, _pieces(tokenizer, sentences), strict=True)
    ):
        windows.append(Window(number, [*opening], [], []))
        for word, word_ids in zip(sentence, pieces, strict=True):
            # WikiText writes "<unk>" in place of a rare word.
            word_ids = word_ids[:room] if word_ids and word != "<unk>" else stand_in
            if len(windows[-1].ids) - len(opening) + len(word_ids) > room:
                windows.append(Window(number, [*opening], [], []))
            windows[-1].firsts.append(len(windows[-1].ids))
            windows[-1].ids.extend(word_ids)
            windows[-1].stops.append(len(windows[-1].ids))
    for window in windows:
        window.ids.extend(closing)
    return windows


def frame_of(tokenizer: Any, start: int | None) -> tuple[list[int], list[int]]:
    """Return what stands before a text, and after it."""
    frame = tokenizer("a", return_special_tokens_mask=True)
    is_special = frame["special_tokens_mask"]
    opening = frame["input_ids"][: is_special.index(0)] or ([] if start is None else [start])
    return opening, frame["input_ids"][len(is_special) - is_special[::-1].index(0) :]


def _pieces(tokenizer: Any, sentences: Sequence[list[str]]) -> Iterator[list[list[int]]]:
    """Yield each sentence's tokens by word. It is tokenised whole, as the model saw text."""
    options = {"add_special_tokens": False, "split_special_tokens": True}
    # A leading space makes GPT-2 spell the first word like any other, but gives Phi-3 a stray
    # piece. So the space is added only if it costs no token.
    spaced, bare = tokenizer([" a", "a"], **options)["input_ids"]
    lead = " " if len(spaced) <= len(bare) else ""
    if not tokenizer.is_fast:  # A slow tokenizer gives no offsets, so it gets single words.
        for sentence in sentences:
            yield [tokenizer(lead + word, **options)["input_ids"] for word in sentence]
        return
    for first in range(0, len(sentences), _SENTENCES_AT_ONCE):
        part = sentences[first : first + _SENTENCES_AT_ONCE]
        texts = [lead + " ".join(sentence) for sentence in part]
        found = tokenizer(texts, return_offsets_mapping=True, **options)
        for sentence, ids, offsets in zip(
            part, found["input_ids"], found["offset_mapping"], strict=True
        ):
            ends = [*accumulate((len(word) + 1 for word in sentence), initial=len(lead) - 1)][1:]
            pieces: list[list[int]] = [[] for _ in sentence]
            # A space belongs to the word after it.
            for token, (start, _) in zip(ids, offsets, strict=True) if sentence else ():
                pieces[min(bisect_right(ends, start), len(sentence) - 1)].append(token)
            yield pieces
