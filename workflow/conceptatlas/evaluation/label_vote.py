"""Whether a community's most typical members bear a label out."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

from conceptatlas.datasets.lexicon import is_of_kind, is_ordinary
from conceptatlas.evaluation.words import Words, folded

Label = tuple[str, str, str]  # reference, facet and label

_VOTERS, _FEWEST_IN_FAVOUR, _FEWEST_FOR_A_COUNTRY = 10, 3, 5
_LEAD_OVER_THE_NEXT, _FEWEST_AMONG_RIVALS = 1.25, 8
_STEM = 4  # letters that the forms of one word share
_A_NAME = ("names", "overall", "name")
# A spelling dictionary has these only with a capital, and so takes them for no ordinary words.
_CALENDAR = {
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("sept", "october", "november", "december", "christmas", "easter"),
    *("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
}
_is_ordinary = cache(is_ordinary)


class Vote:
    """Forms of one word have one vote. Otherwise walk, walks and walked would decide alone."""

    def __init__(self, words: Words, central: dict[int, set[Label]]) -> None:
        """``central`` has the labels of each central member, the most typical first."""
        self._words, self._central = words, central
        families: dict[str, list[int]] = {}
        for row in central:
            text = folded(words.texts[row])
            head = next((head for head in families if _are_kin(head, text)), text)
            families.setdefault(head, []).append(row)
        self._voters = [*families.values()][:_VOTERS]
        self._votes = Counter(label for rows in self._voters for label in self._labels_of(rows))

    def bears_out(self, label: Label) -> bool:
        reference, facet, _ = label
        # The checks below guard against loose word lists. The user's labels need only a majority.
        if facet == "label":
            carriers = sum(label in labels for labels in self._central.values())
            return 2 * carriers > len(self._central)
        votes = self._votes[label]
        if votes < _FEWEST_IN_FAVOUR or 2 * votes <= len(self._voters):
            return False
        if (reference, facet) == ("wordnet", "category"):
            return label[2].partition(".")[0] == self._word_class()
        if reference not in ("names", "places"):
            return reference != "names_or_places"  # which says too little for a name
        telling = sum(any(self._tells(row, label) for row in rows) for rows in self._voters)
        if telling < max(_FEWEST_IN_FAVOUR, len(self._voters) / 3):
            return False
        if reference != "names":
            return True
        # People are named after places, so a country's towns are also its surnames.
        if votes <= self._most_votes("places", "country"):
            return False
        first, last = (self._votes["names", "part", part] for part in ("first", "last"))
        if facet == ("last_name_country" if first >= last else "first_name_country"):
            return False
        return not facet.endswith(("country", "region")) or self._shows_origin(label)

    def _shows_origin(self, label: Label) -> bool:
        """It leads, or nearly all agree. English names tell nothing: they are common everywhere."""
        (reference, facet, _), votes = label, self._votes[label]
        lead = _LEAD_OVER_THE_NEXT * self._most_votes(reference, facet, but=label)
        as_english = self._votes[reference, "country", "United Kingdom"]
        is_agreed = votes >= _FEWEST_AMONG_RIVALS and 2 * as_english < votes
        return is_agreed or votes >= max(_FEWEST_FOR_A_COUNTRY, lead)

    def _labels_of(self, rows: Sequence[int]) -> set[Label]:
        return {label for row in rows for label in self._central[row]}

    def _most_votes(self, reference: str, facet: str, but: Label | None = None) -> int:
        rivals = (
            rival for rival in self._votes if rival[:2] == (reference, facet) and rival != but
        )
        return max(map(self._votes.__getitem__, rivals), default=0)

    def _word_class(self) -> str:
        """Return the commonest word class among the central members.

        Nouns win a tie, since most nouns can also be verbs, as "neck" and "shoulder" can.
        """
        counts = Counter(
            part
            for labels in self._central.values()
            for part in {label[2].partition(".")[0] for label in labels if label[1] == "category"}
        )
        return max(("noun", "adj", "adv", "verb"), key=counts.__getitem__)

    def _tells(self, row: int, label: Label) -> bool:
        """Nearly every short or ordinary word is some surname, and every surname some town."""
        text, labels = self._words.texts[row], self._central[row]
        is_plain = len(text) <= 3 or not self._words.starts[row] or _is_ordinary(text)
        if label not in labels or is_plain or folded(text) in _CALENDAR:
            return False
        if label[0] == "places":
            return _A_NAME not in labels
        # Some people are called Sweden or Spanish, but a model knows those words from elsewhere.
        return not (
            is_of_kind(text, "countries") or is_of_kind(text, "nationalities and religions")
        )


def _are_kin(first: str, second: str) -> bool:
    if not (first.isalpha() and second.isalpha()):
        return first == second
    stem = max(3, min(_STEM, len(first), len(second)))
    return first[:stem] == second[:stem]
