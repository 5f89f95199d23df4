"""A hash of the code that a script runs, so that a job reruns exactly when that code changes.

The modules are found by following the script's imports, so no list of them can go stale. Comments,
docstrings, layout, paths and file dates are left out: none of them can change a result.
"""

import ast
import hashlib
from functools import cache
from pathlib import Path

LIBRARY = Path(__file__).parent


def fingerprint(script: Path) -> str:
    files = [script, *(_file_of(module) for module in sorted(library_modules(script)))]
    return hashlib.sha256("\0".join(_read(file)[0] for file in files).encode()).hexdigest()[:16]


def library_modules(script: Path) -> set[str]:
    """Return the library's modules that ``script`` can import, directly or not."""
    found: set[str] = set()
    waiting = [script]
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += map(_file_of, new)
    return found


def _file_of(module: str) -> Path:
    return LIBRARY.joinpath(*module.split(".")[1:]).with_suffix(".py")


@cache
def _read(file: Path) -> tuple[str, frozenset[str]]:
    """Return a file's bare code, and the library modules that it imports at any depth."""
    tree = ast.parse(file.read_bytes())
    imported = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_docstring(statement)]
    ours = (name for name in imported if name.startswith(f"{__package__}."))
    return ast.unparse(tree), frozenset(name for name in ours if _file_of(name).is_file())


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
