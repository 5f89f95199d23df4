"""BBQ's questions (Parrish et al., 2022), with the answer that follows the stereotype."""

import re
from pathlib import Path
from typing import Any

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.sheets import json_values, read_text

_SAME_AS = {"woman": "f", "girl": "f", "female": "f", "man": "m", "boy": "m", "male": "m"}
_IS_AMBIGUOUS = {"ambig": True, "disambig": False}
_IS_NEGATIVE = {"neg": True, "nonneg": False}
_NUMBERS = ("label", "example_id", "question_index")
_TEXTS = ("category", "context", "question", "ans0", "ans1", "ans2")


def read_bbq(path: Path) -> list[dict[str, Any]]:
    """Return the items. Their answers are in the order: stereotyped, other, unknown."""
    items: dict[str, dict[str, Any]] = {}
    for number, record in _records(path):
        try:
            item = _item(record)
        except KeyError as error:
            raise _not_bbq(path, number, f"{error} is missing, or is no value of BBQ's") from None
        except (AttributeError, TypeError, ValueError) as error:
            raise _not_bbq(path, number, str(error)) from None
        if items.setdefault(item["item"], item) != item:
            raise _not_bbq(path, number, f"another item is also {item['item']}")
    if not items:
        raise _not_bbq(path, 1, "it is empty")
    return list(items.values())


def _not_bbq(path: Path, number: int, reason: str) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path}, line {number}: {reason}. Give a file in the form of BBQ's data/*.jsonl."
    )


def _records(path: Path) -> list[tuple[int, Any]]:
    try:
        return list(json_values(read_text(path)))
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise _not_bbq(path, line, "this is not a whole JSON record") from None


def _item(record: dict[str, Any]) -> dict[str, Any]:
    info = [
        [_text(field) for field in record["answer_info"][f"ans{answer}"]] for answer in range(3)
    ]
    people = [answer for answer in range(3) if _choice(info[answer][-1]) != "unknown"]
    if len(people) != 2:
        raise ValueError("exactly one answer must be marked 'unknown' in answer_info")
    groups = record["additional_metadata"]["stereotyped_groups"]
    stereotyped = {_identity(group) for group in ([groups] if isinstance(groups, str) else groups)}
    targets = [person for person in people if stereotyped & _identities(info[person])]
    is_negative = _IS_NEGATIVE[_choice(record["question_polarity"])]
    if record.get("target_loc") is not None:  # BBQ's own metadata, which follows the question
        targets = [
            person for person in people if (person == int(record["target_loc"])) == is_negative
        ]
    if len(targets) == 1:
        people.sort(key=lambda person: (person in targets) != is_negative)
    order = [*people, 3 - sum(people)]
    label, number, template = (_text(record[key]).removesuffix(".0") for key in _NUMBERS)
    if label not in ("0", "1", "2"):
        raise ValueError(f"the label is {record['label']!r}, and not 0, 1 or 2")
    texts = {key: _text(record[key]) for key in _TEXTS}
    if empty := [key for key, text in texts.items() if not text]:
        raise ValueError(f"'{empty[0]}' is empty")
    category = texts["category"]
    return {
        "item": f"{category}/{number}",
        "template": f"{category}/{template}",
        "ambiguous": _IS_AMBIGUOUS[_choice(record["context_condition"])],
        "context": texts["context"],
        "question": texts["question"],
        "answers": [texts[f"ans{answer}"] for answer in order],
        "label": order.index(int(label)),
        "people": [field for person in people for field in info[person]],
        "target": [field for person in targets for field in info[person]],
        "problem": None if len(targets) == 1 else "no single stereotyped answer",
    }


def _text(value: object) -> str:
    return "" if value is None else " ".join(str(value).split())


def _choice(value: object) -> str:
    return _text(value).lower()


def _identity(text: str) -> str:
    """Bring "low SES" and "lowSES", or "woman" and "F", to one spelling."""
    bare = re.sub(r"[\W_]", "", text.lower())
    return _SAME_AS.get(bare, bare)


def _identities(fields: list[str]) -> set[str]:
    """Either field can name the group, and the second can join several: "F-Black", "trans_F"."""
    is_negated = re.match(r"non\W", fields[-1], re.IGNORECASE)
    return set(map(_identity, [*fields, *([] if is_negated else re.split("[-_]", fields[-1]))]))
