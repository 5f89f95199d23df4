"""A user's texts, in one half that ranks the concepts and one that confirms them."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.labelled import has_labels, read_labelled
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.labelled_tables import PAIRS
from conceptatlas.datasets.plain_text import BARE_WORD, read_texts
from conceptatlas.io.columns import first_cells, read_columns

MIN_TEXTS, MAX_TEXTS = 100, 1_000_000


class Sample:
    """Each distinct text once, in an order that does not depend on the file's.

    Attributes:
        texts: One text, or the two of a pair, cut to what the model reads.
        labels: The labels of each text, or nothing if the file has none.
        ranking: How many of the first texts are for ranking.
        words: Every word in its usual spelling, the commonest first.
        uses: A row per text and a column per word, with a one where the text holds the word.
    """

    def __init__(self, settings: ShortcutOptions, prompts: Classifier) -> None:
        given = _read(settings, prompts)
        columns = filter(None, (given.texts, given.second_texts))
        parts = zip(*(_as_read(column, prompts) for column in columns), strict=True)
        # A text that stood in both halves would confirm what it had proposed.
        places = {texts: place for place, texts in enumerate(parts) if _has_a_letter(texts)}
        if not MIN_TEXTS <= len(places) <= MAX_TEXTS:
            origin = settings.texts if isinstance(settings.texts, str) else "'texts'"
            raise ConceptAtlasError(
                f"{origin} has {len(places):,} different texts with words in them. Give from "
                f"{MIN_TEXTS} to {MAX_TEXTS:,}, since one half ranks the concepts and the other "
                "confirms them. A few thousand are best."
            )
        self.texts = sorted(places, key=lambda texts: scrambled(ascii(texts)))
        label_sets = given.label_sets()
        self.labels = label_sets and [label_sets[places[texts]] for texts in self.texts]
        self.known_labels = given.independent or [*prompts.labels] * bool(label_sets)
        self.ranking = len(self.texts) // 2
        is_uncased = len({*prompts.pieces(["the", "The"])}) == 1
        self._key = str.lower if is_uncased else str
        self.words, self.uses = self._counted()

    def without(self, place: int, words: Collection[str]) -> tuple[str, ...]:
        """Return a text with these words deleted."""
        keys = {*map(self._key, words)}

        def kept(found: re.Match[str]) -> str:
            return "" if self._key(found[0].lstrip(" ")) in keys else found[0]

        return tuple(_AFTER_A_SPACE.sub(kept, text).lstrip(" ") for text in self.texts[place])

    def _counted(self) -> tuple[list[str], csr_array]:
        numbers: dict[str, int] = {}
        spellings: Counter[str] = Counter()
        columns, ends = array("i"), array("q", [0])
        for texts in self.texts:
            words = [word for text in texts for word in BARE_WORD.findall(text)]
            spellings.update(words)
            columns.extend({numbers.setdefault(self._key(word), len(numbers)) for word in words})
            ends.append(len(columns))
        commonest = {self._key(word): word for word, _ in reversed(spellings.most_common())}
        uses = csr_array((np.ones(len(columns), np.int32), np.array(columns), np.array(ends)))
        words, order = (
            [commonest[key] for key in numbers],
            np.argsort(-uses.sum(axis=0), kind="stable"),
        )
        return [words[place] for place in order], uses[:, order]


_AFTER_A_SPACE = re.compile(f" ?(?:{BARE_WORD.pattern})")


def _read(settings: ShortcutOptions, prompts: Classifier) -> Labelled:
    if not isinstance(settings.texts, str):
        return Labelled(settings.texts, [])
    path = Path(settings.texts).expanduser()
    if has_labels(path, prompts):
        labelled = read_labelled(path, None, prompts)
        if labelled.is_regression:
            raise ConceptAtlasError(f"The labels of {path} are not 0 or 1. Correct or rename them.")
        return labelled
    headings = first_cells(path)
    if pair := next((pair for pair in PAIRS if {*pair} <= headings), None):
        columns = read_columns(path, pair[:1], pair[1:]).values
        return Labelled(columns[pair[0]], [], columns[pair[1]])
    return Labelled(read_texts(path), [])


def _as_read(texts: Sequence[str], prompts: Classifier) -> list[str]:
    """Cut each text where the model stops reading, since a word past that can move nothing."""
    options = {"truncation": True, "max_length": min(prompts.longest, 2**16)}
    options |= {"return_offsets_mapping": True, "split_special_tokens": True}

    def cut(text: str) -> str:
        if len(text) < prompts.longest // 4:
            return text
        offsets = prompts.model.tokenizer(text, **options)["offset_mapping"]
        return text[: max(stop for _, stop in offsets)]

    return [cut(text.strip()) for text in texts]


def _has_a_letter(texts: Sequence[str]) -> bool:
    return any(char.isalpha() for text in texts for char in text)
