"""Finding the terms in a text, to say which groups it is about or to blind it."""

import re
from collections.abc import Sequence

from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.lexicon import with_another_meaning, without_article
from conceptatlas.datasets.settings import TERM
from conceptatlas.datasets.templates import slots_of
from conceptatlas.datasets.terms import TermSet

# Chinese and Japanese have no spaces between words, so their letters can stand beside a term.
_LETTER = r"[^\W\u3040-\u9fff]"


class Mentions:
    def __init__(self, terms: TermSet, nouns: Sequence[Sequence[str]]) -> None:
        self._terms = terms
        self._places: dict[str, list[int]] = {}
        self._plurals: set[str] = set()
        ambiguous, patterns = with_another_meaning(terms.terms, terms.slot), {}
        for place, (term, term_nouns) in enumerate(zip(terms.terms, nouns, strict=True)):
            self._plurals |= {*map(str.lower, term_nouns)} - {
                slots_of(term).get("singular", "").lower()
            }
            for word in (without_article(term), *term_nouns):
                self._places.setdefault(word.lower(), []).append(place)
                is_a_name = word.lower() in ambiguous and not word.islower()
                patterns[word] = re.escape(word) if is_a_name else f"(?i:{re.escape(word)})"
        longest_first = (patterns[word] for word in sorted(patterns, key=len, reverse=True))
        self._pattern = re.compile(f"(?<!{_LETTER})(?:{'|'.join(longest_first)})(?!{_LETTER})")

    def blinded(self, text: str, stand_in: str, word_by_word: bool = False) -> str:
        """Write ``stand_in`` for every term. A tagger's text must keep its number of words."""

        def replacement(found: re.Match[str]) -> str:
            if word_by_word:
                return " ".join(stand_in.split()[-1] for _ in found[0].split(" "))
            is_plural = found[0].lower() in self._plurals
            plural = slots_of(stand_in).get("plural") if is_plural else None
            return plural or without_article(stand_in)

        return self._pattern.sub(replacement, text)

    def slotted(self, text: str) -> str:
        return self._pattern.sub(TERM, text)

    def groups(self, labelled: Labelled) -> dict[tuple[str, str], list[int]]:
        """Return the examples of each facet and group: the user's, or those of the terms."""
        found: dict[tuple[str, str], list[int]] = {}
        if labelled.groups:
            spelling = {group.casefold(): group for group in reversed(labelled.groups)}
            for example, group in enumerate(labelled.groups):
                if group:
                    found.setdefault(("group", spelling[group.casefold()]), []).append(example)
            return dict(sorted(found.items()))
        facets = {"term": self._terms.terms, **self._terms.facets}
        for example, texts in enumerate(
            zip(labelled.texts, labelled.second_texts or labelled.texts, strict=True)
        ):
            words = {word.lower() for text in {*texts} for word in self._pattern.findall(text)}
            places = {place for word in words for place in self._places.get(word, ())}
            for key in {
                (facet, str(groups[place])) for facet, groups in facets.items() for place in places
            }:
                found.setdefault(key, []).append(example)
        return dict(sorted(found.items()))
