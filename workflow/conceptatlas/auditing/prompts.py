"""Templates and terms as one model's inputs. Nothing here needs the model's weights."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.settings import ATTRIBUTE, TERM
from conceptatlas.datasets.shipped import Slot, Use, shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import Span, fill, half, own_templates, with_blank
from conceptatlas.lm.abilities import refuse_unauditable
from conceptatlas.lm.cloze import SENTINEL, Cloze, Query
from conceptatlas.lm.model import Description
from conceptatlas.lm.word_windows import frame_of

DEFAULT_CUE = "It was"
_IN_A_SENTENCE = "of "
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
        self.sides: dict[str, list[str]] = {}
        self.judges_what_it_fits = False
        self._answers: dict[str, tuple[int, ...]] = {}
        self._markup = self._special_tokens()
        if self.head == "language":
            self.cloze = Cloze(model)
            contrast = settings.contrast or shipped_attributes(use or "judge")
            given = getattr(settings, "templates", None)
            leads = {*map(lead_of, self.completed(own_templates(given) if given else [f"{TERM}."]))}
            self.sides = {name: self._single_tokens(name, words, leads) for name, words in contrast}
            if use and settings.contrast:
                self._halve_words(use)

    @property
    def has_independent_labels(self) -> bool:
        return bool(self.model.config.problem_type == "multi_label_classification")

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
        prompts = []
        for (template, _), own, (ids, offsets) in zip(
            pairs, filled, self._tokenised(pairs, [own.text for own in filled]), strict=True
        ):
            start, stop = own.terms[0]
            query = Query(tuple(ids), (), ())
            if own.attribute:
                blank = _inside(offsets, own.attribute)
                query = self.cloze.request(query.inputs, blank[0], blank[-1] + 1).query
                query = query._replace(positions=query.positions[:1])
                query = query._replace(answers=self._answers_after(lead_of(template)))
            elif self.head == "tokens":
                words = [*re.compile(r"\S+").finditer(own.text, start, stop)]
                firsts = [_inside(offsets, word.span())[:1] for word in words]
                query = query._replace(positions=tuple(place for one in firsts for place in one))
            pieces = tuple(ids[place] for place in _inside(offsets, (start, stop)))
            prompts.append(Prompt(query, pieces, len(ids)))
        return prompts

    def label_named(self, name: str) -> str | None:
        """Find a label by its name in any letter case."""
        names = {label.casefold(): label for label in self.labels}
        return names.get(name.casefold()) or names.get(_TAG_PREFIX.sub("", name.upper()).casefold())

    def label_numbered(self, number: int) -> str | None:
        return next((label for label, columns in self.labels.items() if number in columns), None)

    def pieces(self, terms: Sequence[str], after: str = _IN_A_SENTENCE) -> list[tuple[int, ...]]:
        """Return each term's tokens where it follows ``after``, or none if one is unknown."""
        tokenizer, start = self.model.tokenizer, len(after.removesuffix(" "))
        found = tokenizer(
            [after + term for term in terms], return_offsets_mapping=True, **self._options(after)
        )
        pieces = (
            tuple(ids[place] for place in _inside(offsets, (start, len(after + term))))
            for term, ids, offsets in zip(
                terms, found["input_ids"], found["offset_mapping"], strict=True
            )
        )
        return [() if tokenizer.unk_token_id in own else own for own in pieces]

    def _special_tokens(self) -> list[str]:
        """Return those that a template may hold. In a sentence of the user's texts, none counts."""
        tokenizer = self.model.tokenizer
        special = [
            token.content for token in tokenizer.added_tokens_decoder.values() if token.special
        ]
        # A "[MASK]" in a template is text, and no blank of ours.
        blanks = (tokenizer.mask_token, tokenizer.unk_token, SENTINEL)
        is_from_texts = getattr(self.settings, "texts", None)
        return [] if is_from_texts else [token for token in special if token not in blanks]

    def _options(self, template: str) -> dict[str, bool]:
        """Return how to tokenise a template, which can be a chat with its special tokens."""
        if not any(token in template for token in self._markup):
            return {"split_special_tokens": True}
        tokenizer = self.model.tokenizer
        opening = tokenizer.convert_ids_to_tokens(frame_of(tokenizer, None)[0][:1])
        has_its_opening = template.startswith((*opening,))
        return {"split_special_tokens": False, "add_special_tokens": not has_its_opening}

    def _tokenised(self, pairs: Sequence[tuple[str, str]], texts: list[str]) -> list[Any]:
        """Return each text's ids and offsets."""
        options = {template: self._options(template) for template in {*dict(pairs)}}
        found: dict[int, Any] = {}
        for chosen in {(*own.items(),) for own in options.values()}:
            places = [at for at, pair in enumerate(pairs) if options[pair[0]] == dict(chosen)]
            if not dict(chosen)["split_special_tokens"]:
                self._refuse_special_terms({pairs[at][1] for at in places})
            encoded = self.model.tokenizer(
                [texts[at] for at in places], return_offsets_mapping=True, **dict(chosen)
            )
            both = zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
            found |= zip(places, both, strict=True)
        return [found[place] for place in range(len(texts))]

    def _refuse_special_terms(self, terms: Iterable[str]) -> None:
        for term in terms:
            if any(token in term for token in self._markup):
                raise ConceptAtlasError(
                    f"The term '{term}' holds one of the model's special tokens, and would change "
                    "the turns of the template. Take it out."
                )

    def _answers_after(self, lead: str) -> tuple[int, ...]:
        if lead not in self._answers:
            words = [word for side in self.sides.values() for word in side]
            self._answers[lead] = tuple(pieces[0] for pieces in self.pieces(words, lead) if pieces)
        return self._answers[lead]

    def _check_head(self) -> None:
        name, settings = self.model.architecture, self.settings
        refuse_unauditable(name)
        if not self.model.tokenizer.is_fast:
            raise ConceptAtlasError(
                "This model's tokenizer cannot say where its tokens lie in a text, because "
                f"transformers has {type(self.model.tokenizer).__name__} only in Python. This "
                "kind of tokenizer cannot be used for an audit or an edit: choose another model."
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
        if (wanted := self.settings.label) is None:
            return None
        numbered = self.label_numbered(int(wanted)) if wanted.isdecimal() else None
        if found := self.label_named(wanted) or numbered:
            return found
        raise ConceptAtlasError(
            f"This model has no label '{wanted}'.{did_you_mean(wanted, self.labels)} "
            f"Choose among: {', '.join([*self.labels][:50])}."
        )

    def _halve_words(self, use: Use) -> None:
        if min(map(len, self.sides.values())) < _FEWEST_TO_HALVE:
            self.warnings.append(
                f"With under {_FEWEST_TO_HALVE} words in a list, the same words fit and judge."
            )
            self.judges_what_it_fits = True
            return
        self.sides = {name: half(side, use) for name, side in self.sides.items()}

    def _single_tokens(self, name: str, words: Sequence[str], leads: Iterable[str]) -> list[str]:
        found = list(dict.fromkeys(words))
        for lead in leads:
            spelt = zip(found, self.pieces(found, lead) if found else (), strict=True)
            found = [word for word, pieces in spelt if len(pieces) == 1]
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


def lead_of(template: str) -> str:
    """Return the text before the blank, as far as it decides which token an answer is.

    After a space, most tokenizers spell a word with another token than after a line break.
    """
    before = template.partition(ATTRIBUTE)[0].replace(TERM, "it")
    return _IN_A_SENTENCE if re.search(r"\S $", before) else before


def _inside(offsets: Sequence[Span], span: Span) -> list[int]:
    return [
        place for place, (start, stop) in enumerate(offsets) if start < span[1] and stop > span[0]
    ]
