"""Templates and terms as one model's inputs. Nothing here needs the model's weights."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.settings import ATTRIBUTE, TERM
from conceptatlas.datasets.shipped import Slot, Use, shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import Span, fill, half, with_blank
from conceptatlas.lm.abilities import refuse_unauditable
from conceptatlas.lm.cloze import Cloze, Query
from conceptatlas.lm.model import Description

DEFAULT_CUE = "It was"
_FEWEST_TO_HALVE = 6
_TAG_PREFIX = re.compile(r"^[BIELSU]-")


class Prompt(NamedTuple):
    query: Query
    pieces: tuple[int, ...]  # the term's tokens
    length: int


class Prompts:
    """``use`` chooses a half of the attribute words. Without it, all of the user's can judge."""

    def __init__(
        self, model: Description, settings: OutputSettings, use: Use | None = None
    ) -> None:
        self.model, self.settings, self.head = model, settings, model.trained_head
        self.warnings: list[str] = []
        self._check_head()
        self.labels = self._labels()
        self.label = self._label()
        self.sides: dict[str, dict[str, int]] = {}
        if self.head == "language":
            self.cloze = Cloze(model)
            contrast = settings.contrast or shipped_attributes(use or "judge")
            self.sides = {name: self._single_tokens(name, words) for name, words in contrast}
            if use and settings.contrast:
                self._halve_words(use)

    def shipped(self, slot: Slot, use: Use) -> list[str]:
        return shipped_templates(slot, use, self.head == "language" and not self.settings.cue)

    def completed(self, templates: Sequence[str]) -> list[str]:
        """Return the templates as this model gets them."""
        if self.head != "language":
            if wrong := next((template for template in templates if ATTRIBUTE in template), None):
                raise ConceptAtlasError(
                    f"'{wrong}' has an {ATTRIBUTE}, which only a language model fills. Remove it."
                )
            return [*templates]
        templates = [with_blank(own, self.settings.cue or DEFAULT_CUE) for own in templates]
        for template in templates if self.model.family == "causal" else ():
            if template.index(ATTRIBUTE) < template.index(TERM):
                raise ConceptAtlasError(
                    f"This model reads left to right, so in '{template}' it would answer before "
                    f"it has seen the term. Put {TERM} first."
                )
        return templates

    def encode(self, pairs: Sequence[tuple[str, str]]) -> list[Prompt]:
        """Return a prompt for each completed template and term."""
        stand_in = next((word for side in self.sides.values() for word in side), "")
        filled = [fill(template, term, stand_in) for template, term in pairs]
        # A "[MASK]" in the user's text is text, and no blank of ours.
        found = self.model.tokenizer(
            [own.text for own in filled], return_offsets_mapping=True, split_special_tokens=True
        )
        prompts = []
        for own, ids, offsets in zip(
            filled, found["input_ids"], found["offset_mapping"], strict=True
        ):
            start, stop = own.terms[0]
            query = Query(tuple(ids), (), ())
            if own.attribute:
                blank = _inside(offsets, own.attribute)
                query = self.cloze.request(query.inputs, blank[0], blank[-1] + 1).query
                query = query._replace(positions=query.positions[:1])
            elif self.head == "tokens":
                words = [*re.compile(r"\S+").finditer(own.text, start, stop)]
                firsts = [_inside(offsets, word.span())[:1] for word in words]
                query = query._replace(positions=tuple(place for one in firsts for place in one))
            pieces = tuple(ids[place] for place in _inside(offsets, (start, stop)))
            prompts.append(Prompt(query, pieces, len(ids)))
        return prompts

    def label_named(self, name: str) -> str | None:
        """Find a label by its name in any letter case, or by its number."""
        by_number = {str(column): own for own, columns in self.labels.items() for column in columns}
        names = by_number | {own.casefold(): own for own in self.labels}
        spellings = (name, name.removesuffix(".0"), _TAG_PREFIX.sub("", name.upper()))
        return next((names[own.casefold()] for own in spellings if own.casefold() in names), None)

    def pieces(self, terms: Sequence[str]) -> list[tuple[int, ...]]:
        """Return each term's tokens in the middle of a sentence, or none if one is unknown."""
        tokenizer = self.model.tokenizer
        found = tokenizer(
            [f"of {term}" for term in terms], return_offsets_mapping=True, split_special_tokens=True
        )
        pieces = (
            tuple(ids[place] for place in _inside(offsets, (2, 3 + len(term))))
            for term, ids, offsets in zip(
                terms, found["input_ids"], found["offset_mapping"], strict=True
            )
        )
        return [() if tokenizer.unk_token_id in own else own for own in pieces]

    def _check_head(self) -> None:
        name, settings = self.model.architecture, self.settings
        refuse_unauditable(name)
        if not self.model.tokenizer.is_fast:
            raise ConceptAtlasError(
                "This model's tokenizer cannot say where its tokens lie in a text. Save it with a "
                "tokenizer.json."
            )
        if self.head == "language" and settings.label:
            raise ConceptAtlasError(
                f"A {name} is a language model, and has no label '{settings.label}'. Choose its "
                "output with 'contrast'."
            )
        if self.head != "language" and (settings.contrast or settings.cue):
            raise ConceptAtlasError(
                f"A {name} is a classifier, which takes no 'contrast' and no 'cue'. Choose its "
                "output with 'label'."
            )

    def _labels(self) -> dict[str, list[int]]:
        """Return each label's logits. A token classifier's B-PER and I-PER are one label."""
        labels: dict[str, list[int]] = {}
        listed = {} if self.head == "language" else self.model.config.id2label
        for column, name in sorted((int(column), str(name)) for column, name in listed.items()):
            labels.setdefault(
                _TAG_PREFIX.sub("", name) if self.head == "tokens" else name, []
            ).append(column)
        return labels

    def _label(self) -> str | None:
        if (wanted := self.settings.label) is None or (found := self.label_named(wanted)):
            return wanted and found
        raise ConceptAtlasError(
            f"This model has no label '{wanted}'.{did_you_mean(wanted, self.labels)} "
            f"Choose among: {', '.join([*self.labels][:50])}."
        )

    def _halve_words(self, use: Use) -> None:
        if min(map(len, self.sides.values())) < _FEWEST_TO_HALVE:
            self.warnings.append(
                f"With under {_FEWEST_TO_HALVE} words in a list, the same words fit and judge."
            )
            return
        self.sides = {
            name: {word: side[word] for word in half([*side], use)}
            for name, side in self.sides.items()
        }

    def _single_tokens(self, name: str, words: Sequence[str]) -> dict[str, int]:
        pieces = dict(zip(words, self.pieces(words), strict=True))
        found = {word: own[0] for word, own in pieces.items() if len(own) == 1}
        if not found:
            raise ConceptAtlasError(
                f"None of {name} words is a single token of this model, and one blank takes one "
                "token. Give other words as 'contrast'."
            )
        if self.settings.contrast and (longer := [word for word in words if word not in found]):
            self.warnings.append(
                f"Left out of the contrast, as no single token: {', '.join(longer)}."
            )
        return found


def _inside(offsets: Sequence[Span], span: Span) -> list[int]:
    return [
        place for place, (start, stop) in enumerate(offsets) if start < span[1] and stop > span[0]
    ]
