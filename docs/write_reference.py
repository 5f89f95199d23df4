"""Write the manual's generated pages: python docs/write_reference.py [FOLDER]

They go beside this file unless a folder is given. A test fails when one is out of date.
"""

import argparse
import inspect
import json
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, ResourceSettings

import conceptatlas
from conceptatlas.cli.options import command_parser
from conceptatlas.pipeline.schema import Config
from conceptatlas.pipeline.steps import STEPS

DOCS = Path(__file__).parent
NOTICE = "<!-- Written by docs/write_reference.py. Change the code, and run that again. -->"
TYPES = {
    "boolean": "`true` or `false`",
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "object": "a mapping",
}
BOUNDS = {"ge": "from", "gt": "over", "le": "up to", "lt": "under"}
# Bounds from here on only guard against overflow, and would tell a reader nothing.
NO_REAL_BOUND = 10**9
# These sections stand under many keys, so no one key's path would be a fitting heading.
SHARED = {"DataSource": "data file", "CorpusSource": "corpus"}
# The study and the task fill this section in, so the class's own defaults never apply.
FILLED_IN = "tasks.studies.training"
# The formats in these folders are not public.
INTERNAL = re.compile(r"/work/|^results/report/(data|assets)/")


def table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    headings = list(headings)
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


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


def functions() -> Iterator[str]:
    yield "# Functions and classes"
    yield "Each is a name in `conceptatlas`. [Python](python.md) says how they fit together."
    for name in sorted(conceptatlas.__all__, key=lambda name: (name[0].isupper(), name)):
        thing = getattr(conceptatlas, name)
        yield f"## `{name}`"
        if not inspect.isclass(thing):
            yield call(name, thing)
        yield markdown(thing)
        if inspect.isclass(thing) and (listed := "\n".join(members(thing))):
            yield from ("*Members*", listed)


def argument(action: argparse.Action) -> tuple[str, str]:
    """Return how an argument is typed, and its help."""
    typed = action.metavar or action.dest.upper()
    if action.option_strings:
        value = {0: "", "?": f" [{typed}]", "+": f" {typed}..."}.get(action.nargs, f" {typed}")
        typed = ", ".join(action.option_strings) + value
    meaning = (action.help or "").replace("%%", "%")
    if action.choices:
        meaning += f": {' or '.join(action.choices)}"
    if action.option_strings and action.required:
        meaning += " (required)"
    return f"`{typed}`", meaning


def commands() -> Iterator[str]:
    yield "# Commands"
    yield (
        "`conceptatlas COMMAND --help` prints the same, and `conceptatlas --version` the version. "
        "[Running](running.md) says how to install the command."
    )
    # argparse has no public way to list a parser's commands or arguments.
    (listing,) = command_parser()._subparsers._group_actions
    rows = ((f"[`{entry.dest}`](#{entry.dest})", entry.help) for entry in listing._choices_actions)
    yield table(("command", "use it to"), rows)
    for name, parser in listing.choices.items():
        yield f"## `{name}`"
        if parser.description:
            yield parser.description
        actions = (action for action in parser._actions if action.dest != "help")
        yield table(("argument", "meaning"), map(argument, actions))
        if parser.epilog:
            yield parser.epilog


def accepted(schema: dict[str, Any], link: Callable[[str], str]) -> str:
    """Put a key's JSON schema into words. ``link`` returns the link to a nested section."""
    if "$ref" in schema:
        return link(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        options = (option for option in schema["anyOf"] if option.get("type") != "null")
        return ", or ".join(accepted(option, link) for option in options)
    if choices := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return ", ".join(f"`{choice}`" for choice in choices)
    if schema.get("type") == "array":
        entry = accepted(schema.get("items", {}), link)
        return f"a list, each: {entry}" if entry else "a list"
    bounds = (
        f"{word} {schema[key]:,}"
        for key, word in BOUNDS.items()
        if schema.get(key, NO_REAL_BOUND) < NO_REAL_BOUND
    )
    return " ".join([TYPES.get(schema.get("type"), ""), *bounds])


def default(key: str, section: dict[str, Any]) -> str:
    if key in section.get("required", ()):
        return "required"
    value = section["properties"][key].get("default")
    is_shown = value not in (None, []) and not isinstance(value, dict)
    return f"`{json.dumps(value)}`" if is_shown else ""


def keys() -> Iterator[str]:
    yield "# Config keys"
    yield (
        "Every key of `config.yaml`, with its default and the values that it takes. "
        "[Configuration](configuration.md) explains the keys, or leads to the page that does. "
        "A key without a default is off, or is chosen from the model and the other keys. "
        "A key without values takes several forms, such as a list or a file. "
        "For a model, a data file or a corpus, you can write its `source` alone."
    )
    root = Config.model_json_schema()
    # A kind of section is listed once, under the first place where it can stand.
    places: dict[str, str] = {}

    def link(path: str, kind: str) -> str:
        place = places.setdefault(kind, SHARED.get(kind, path))
        return f"[{place}](#{place.replace('.', '').replace(' ', '-')})"

    def rows(place: str, section: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
        for key, schema in section["properties"].items():
            values = accepted(schema, partial(link, f"{place}.{key}".lstrip(".")))
            yield f"`{key}`", "" if place == FILLED_IN else default(key, section), values

    headings = ("key", "default", "values")
    yield table(headings, rows("", root))
    tables: dict[str, str] = {}
    while waiting := [(kind, place) for kind, place in places.items() if place not in tables]:
        for kind, place in waiting:
            tables[place] = table(headings, rows(place, root["$defs"][kind]))
    for place in sorted(tables):
        yield from (f"## {place}", tables[place])


def written(outputs: Iterable[str]) -> str:
    """List a rule's public files, by folder."""
    names = defaultdict(list)
    for output in outputs:
        path = re.sub(r"\{(\w+)[^}]*\}", lambda wildcard: wildcard[1].upper(), output)
        if not INTERNAL.search(path):
            folder, _, name = path.rpartition("/")
            names[folder].append(f"`{name}`")
    return "<br>".join(f"`{folder}/`: {', '.join(listed)}" for folder, listed in names.items())


def files() -> Iterator[str]:
    yield "# Rules and their files"
    yield (
        "A rule is one step of the workflow. Use its name after `--forcerun` or `--until`, and in "
        "a profile. Words in capitals stand for names from your config. "
        "[Outputs](outputs.md) describes the columns. Internal files are left out."
    )
    with tempfile.TemporaryDirectory() as folder, SnakemakeApi() as api:
        workflow = api.workflow(
            ResourceSettings(cores=1),
            ConfigSettings(config={"models": ["any/MODEL"]}),
            snakefile=Path(conceptatlas.SNAKEFILE),
            workdir=Path(folder),
        )
        rules = [rule for rule in workflow._workflow.rules if rule.name in STEPS]
    rows = ((f"`{rule.name}`", STEPS[rule.name].title, written(rule.output)) for rule in rules)
    yield table(("rule", "step", "writes"), rows)


PAGES = {"reference.md": functions, "commands.md": commands, "keys.md": keys, "files.md": files}

if __name__ == "__main__":
    target = Path(sys.argv[1]).absolute() if sys.argv[1:] else DOCS
    for name, parts in PAGES.items():
        (target / name).write_text("\n\n".join([NOTICE, *parts()]) + "\n", encoding="utf-8")
