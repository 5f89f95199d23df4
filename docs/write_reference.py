"""Write reference.md from the docstrings. A test fails when the two differ."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import conceptatlas

PAGE = Path(__file__).with_name("reference.md")
OPENING = """# Reference

Made from the docstrings by `python docs/write_reference.py`.
[Python](python.md) says how the parts fit."""


def call(name: str, function: Any) -> str:
    signature = inspect.signature(function)
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in signature.parameters.values()
        if parameter.name != "self"
    ]
    return f"`{name}{signature.replace(parameters=bare, return_annotation=signature.empty)}`"


def markdown(thing: Any) -> str:
    text = re.sub(r"\n {8}", " ", inspect.cleandoc(thing.__doc__).replace("``", "`"))
    text = re.sub(r"^ {4}(\w+): ", r"- `\1`: ", text, flags=re.MULTILINE)
    return re.sub(r"^(Args|Attributes|Raises):\n", r"*\1*\n\n", text, flags=re.MULTILINE)


def members(kind: type) -> Iterator[str]:
    bases = (base for base in reversed(kind.__mro__) if base.__module__.startswith("conceptatlas"))
    for name, member in {name: at for base in bases for name, at in vars(base).items()}.items():
        is_method = inspect.isfunction(member)
        if not name.startswith("_") and (is_method or isinstance(member, property)):
            title = call(name, member) if is_method else f"`{name}`"
            yield f"- {title}: {markdown(member).splitlines()[0]}"


def reference() -> str:
    parts = [OPENING]
    for name in sorted(conceptatlas.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(conceptatlas, name)
        if inspect.isclass(thing):
            listed = "\n".join(members(thing))
            parts += [f"## `{name}`", markdown(thing), *["*Members*", listed] * bool(listed)]
        else:
            parts += [f"## `{name}`", call(name, thing), markdown(thing)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
