"""Checks of a config file's text, for mistakes that Snakemake's reader hides or cannot place."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import yaml

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.io.decoding import decoded

_DEEPEST, _MOST_VALUES = 30, 200_000


def has_settings(path: Path) -> bool:
    """Return whether ``path`` exists and holds more than comments. Bad YAML gets its line."""
    if not path.is_file():
        return False
    try:
        root = yaml.compose(decoded(path.read_bytes(), path), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConceptAtlasError(
            f"{path}{line}: {error.problem}. Indent with spaces, and line up the entries of a list."
        ) from None
    except RecursionError:
        raise _too_large(path) from None
    except yaml.YAMLError as error:
        raise ConceptAtlasError(f"{path} is not plain text ({error}). Save it as UTF-8.") from None
    if root is not None:
        _refuse_repeated_keys(root, path, count(), 0)
    return root is not None


def _too_large(path: Path) -> ConceptAtlasError:
    return ConceptAtlasError(
        f"{path} is nested more than {_DEEPEST} deep, or has more than {_MOST_VALUES:,} values "
        "once its aliases are written out. Check that it is the right file."
    )


def _refuse_repeated_keys(node: yaml.Node, path: Path, seen: Iterator[int], depth: int) -> None:
    """A YAML reader keeps only the last of two equal keys, which drops settings in silence."""
    if next(seen) > _MOST_VALUES or depth > _DEEPEST:
        raise _too_large(path)
    if isinstance(node, yaml.SequenceNode):
        for entry in node.value:
            _refuse_repeated_keys(entry, path, seen, depth + 1)
    elif isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            _refuse_repeated_keys(key, path, seen, depth + 1)
            if str(key.value) in keys:
                raise ConceptAtlasError(
                    f"{path}, line {key.start_mark.line + 1}: '{key.value}' is given twice. "
                    "Join the two into one."
                )
            keys.add(str(key.value))
            _refuse_repeated_keys(value, path, seen, depth + 1)
