"""The base of every stage's settings, and plain messages for settings that are wrong."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean

# FAISS on a GPU returns at most 2,048 neighbours, and a search asks for more than it keeps.
MAX_NEIGHBOURS = 1024


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("give a number, not true or false")
    return value


def _as_list(value: Any) -> Any:
    return (
        [value]
        if isinstance(value, int | float | str | dict | PathLike)
        else ()
        if value is None
        else value
    )


def _switched_off(value: Any) -> Any:
    return "none" if value is None or value is False or str(value).lower() == "none" else value


def _as_choice(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


AnyCase = BeforeValidator(_as_choice)
Listed = BeforeValidator(_as_list)
MayBeOff = BeforeValidator(_switched_off)
Whole = Annotated[int, BeforeValidator(_not_a_flag)]
Real = Annotated[float, BeforeValidator(_not_a_flag), Field(allow_inf_nan=False)]
Count = Annotated[Whole, Field(ge=1, le=10**9)]
Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], Listed]
NeighbourCounts = Annotated[tuple[Annotated[Whole, Field(ge=1, le=MAX_NEIGHBOURS)], ...], Listed]


def one_of(registry: Iterable[str]) -> Any:
    """Return the type of a setting that names an entry of ``registry``."""
    return Annotated[Literal[tuple(registry)], AnyCase]


class Settings(BaseModel):
    """Frozen settings that refuse unknown keys."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @classmethod
    def parse(cls, values: Any) -> Self:
        """Validate ``values``, or raise an error that names every wrong key."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            found = error.errors()
            # A list whose entries are wrong also counts as empty, which would only mislead.
            found = [problem for problem in found if problem["type"] != "too_short"] or found
            problems = [_explain(cls, problem) for problem in found]
            raise ConceptAtlasError("\n".join(problems)) from None

    def plain(self) -> dict[str, Any]:
        """Return the settings as JSON values."""
        return self.model_dump(mode="json")

    def only(self, *keys: str) -> dict[str, Any]:
        return self.model_dump(mode="json", include={*keys})

    def part(self, kind: type["Settings"]) -> dict[str, Any]:
        """Return the settings of one step, so that another step's do not rerun it."""
        return self.only(*kind.model_fields)

    @model_validator(mode="before")
    @classmethod
    def _empty_section(cls, values: Any) -> Any:
        # YAML reads a section whose keys are all commented out as null.
        return {} if values is None else values


def check_address(url: str) -> None:
    """An address goes into results and logs, so it must hold no secret, and is never echoed."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("this must be a web address that starts with http:// or https://.")
    is_only_a_version = re.fullmatch(r"(api-version=[\w.-]{1,30})?", parts.query)  # as Azure needs
    if "@" in parts.netloc or not is_only_a_version or parts.fragment:
        raise ValueError(
            "an address must hold no user, password or query but api-version: results record it."
        )


def _explain(root: type[Settings], problem: Mapping[str, Any]) -> str:
    location, value = problem["loc"], problem["input"]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    key = key.removeprefix(".")
    match problem["type"]:
        case "extra_forbidden" | "invalid_key":
            return f"Unknown key '{key}'.{_suggest_key(root, location)}"
        case "missing":
            return f"The key '{key}' is missing. Add it."
        case "value_error":
            return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
        case "literal_error":
            expected = problem["ctx"]["expected"]
            hint = did_you_mean(str(value), expected.split("'")[1::2])
            return f"{key}: {value!r} is not one of {expected}.{hint}"
        case "string_type":
            return f"{key}: {value!r} is not text. Put the value in quotes."
        case "too_short":
            return f"{key}: the list is empty. Give at least one entry."
        case "tuple_type":
            return f"{key}: {value!r} is not a list. Write it as [a, b], or with '- ' before each."
        case "model_type":
            return f"{key or 'The config'}: {value!r} is not a section of 'key: value' lines."
    return f"{key}: {problem['msg']}, but it is {value!r}."


def _suggest_key(root: type[Settings], location: tuple[int | str, ...]) -> str:
    section = root
    for part in location[:-1]:
        section = _subsections(section).get(str(part), section)
    wrong = str(location[-1])
    for name, subsection in _subsections(section).items():
        if wrong in subsection.model_fields:
            return f" Did you mean '{wrong}' indented under '{name}'?"
    known = f" The keys here are: {', '.join(section.model_fields)}."
    return did_you_mean(wrong, section.model_fields) or known


def _subsections(section: type[Settings]) -> dict[str, type[Settings]]:
    return {
        name: kind
        for name, field in section.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, Settings)
    }
