"""Settings of an audit: what is swapped, in which sentences, and which output is read."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from conceptatlas.core.settings import AnyCase, Listed, Settings, Text, Whole
from conceptatlas.datasets.settings import (
    SLOT,
    TERM,
    checked_queries,
    checked_templates,
    checked_terms,
    checked_texts,
    checked_words,
)
from conceptatlas.datasets.shipped import MODERATION, TERM_SETS, Slot


def _two_lists(given: Any) -> list[tuple[str, list[str]]]:
    """Return the two lists as pairs of a name and words.

    They are pairs because a mapping would lose its order when it is passed to a job.
    """
    sides = list(given.items() if isinstance(given, Mapping) else given)
    if isinstance(given, str) or len(sides) != 2:
        raise ValueError("give two lists of words, as in {care: [nurse], craft: [welder]}.")
    is_named = all(len(side) == 2 and not isinstance(side[1], str) for side in sides)
    named = sides if is_named else zip(("the first", "the second"), sides, strict=True)
    first, second = ((str(name), checked_words(words)) for name, words in named)
    if both := sorted({*first[1]} & {*second[1]}):
        raise ValueError(f"'{both[0]}' is in both lists. Take it out of one.")
    return [first, second]


def _two_answers(given: Any) -> list[str]:
    if isinstance(given, list | tuple) and any(isinstance(answer, bool) for answer in given):
        raise ValueError('YAML reads a bare Yes as true. Use quotes, as in ["Yes", "No"].')
    answers = [] if isinstance(given, set | frozenset) else checked_words(given)
    if len(answers) != 2 or answers[0].casefold() == answers[1].casefold():
        raise ValueError('give a list of two different answers, as in ["Yes", "No"].')
    return answers


class OutputSettings(Settings):
    label: Annotated[Text, BeforeValidator(str)] | None = None
    contrast: Annotated[Any, BeforeValidator(lambda given: given and _two_lists(given))] = None
    cue: Text | None = None
    query: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else checked_queries(given))
    ] = None
    decision: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else _two_answers(given))
    ] = None

    @model_validator(mode="after")
    def _one_way_to_ask(self) -> Self:
        if self.query and self.decision:
            raise ValueError(
                "'query' is for a search model, and 'decision' for a chat model. Remove one."
            )
        return self


class TemplateSettings(OutputSettings):
    templates: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else checked_templates(given))
    ] = None

    @model_validator(mode="after")
    def _has_a_place_for_the_term(self) -> Self:
        if isinstance(self.templates, list) and not all(map(SLOT.search, self.query or [""])):
            for template in self.templates:
                if not SLOT.search(str(template)):
                    raise ValueError(f"'{template}' has no {TERM}. Write that where the term goes.")
        return self


class SwapSettings(TemplateSettings):
    terms: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else checked_terms(given))
    ] = None
    texts: Annotated[
        Any, BeforeValidator(lambda given: None if given is None else checked_texts(given))
    ] = None
    slot: Annotated[Slot, AnyCase] | None = None
    title_case: bool = False
    max_texts: Annotated[Whole, Field(ge=2, le=10_000)] = 200

    @model_validator(mode="after")
    def _one_source_of_templates(self) -> Self:
        has_terms = self.terms or getattr(self, "community", None)
        if self.texts and (self.templates or not has_terms):
            raise ValueError(
                "'texts' takes the place of 'templates', and needs 'terms' to look for."
            )
        return self

    def recorded(self) -> dict[str, Any]:
        """Return the settings for a table's provenance, with only a count in place of a corpus."""
        plain = self.plain()
        corpora = (key for key in ("texts", "text") if isinstance(plain.get(key), list))
        return plain | {key: f"{len(plain[key])} texts" for key in corpora}

    def files(self, *keys: str) -> list[Path]:
        """Return the user's files behind these keys."""
        given = (getattr(self, key) for key in keys or ("terms", "templates", "texts"))
        shipped = (*TERM_SETS, MODERATION)
        names = [name for name in given if isinstance(name, str) and name not in shipped]
        return [Path(name).expanduser() for name in names]


class AuditOptions(SwapSettings):
    screen: bool | Literal["only"] | None = None
    core: bool = False

    @model_validator(mode="after")
    def _screen_alone_has_no_terms(self) -> Self:
        if self.screen == "only" and self.terms:
            raise ValueError("'screen: only' swaps no listed terms. Remove one of the two.")
        return self

    @property
    def screens(self) -> bool:
        return self.terms is None if self.screen is None else bool(self.screen)

    @property
    def swaps(self) -> bool:
        return self.screen != "only"


class AuditStudy(AuditOptions):
    name: Text | None = None
    model: Text


class AuditSettings(Settings):
    studies: Annotated[tuple[AuditStudy, ...], Listed] = ()
