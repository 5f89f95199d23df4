"""Checks of a config file's text, for mistakes that Snakemake's reader hides or cannot place."""

from pathlib import Path

import yaml

from conceptatlas.core.errors import ConceptAtlasError


def has_settings(path: Path) -> bool:
    """Return whether ``path`` exists and holds more than comments. Bad YAML gets its line."""
    if not path.is_file():
        return False
    try:
        root = yaml.compose(path.read_text(encoding="utf-8-sig"), yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ConceptAtlasError(
            f"{path}{line}: {error.problem}. Indent with spaces, and line up the entries of a list."
        ) from None
    except (UnicodeDecodeError, yaml.YAMLError):
        raise ConceptAtlasError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if root is not None:
        _refuse_repeated_keys(root, path, set())
    return root is not None


def _refuse_repeated_keys(node: yaml.Node, path: Path, seen: set[int]) -> None:
    """A YAML reader keeps only the last of two equal keys, which drops settings in silence."""
    if id(node) in seen:  # an alias
        return
    seen.add(id(node))
    if isinstance(node, yaml.SequenceNode):
        for entry in node.value:
            _refuse_repeated_keys(entry, path, seen)
    elif isinstance(node, yaml.MappingNode):
        keys = set()
        for key, value in node.value:
            if str(key.value) in keys:
                raise ConceptAtlasError(
                    f"{path}, line {key.start_mark.line + 1}: '{key.value}' is given twice. "
                    "Join the two into one."
                )
            keys.add(str(key.value))
            _refuse_repeated_keys(value, path, seen)
