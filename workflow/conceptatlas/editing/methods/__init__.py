"""The registry of edit methods. Each is a module here that has ``prepare(model, options)``.

That returns a function which takes each group's token ids and a random generator, and gives all
their rows after a full edit. A method that runs the model has ``learn(fitting, options)`` instead,
which returns an offset for each of the `Fitting`'s tokens.
"""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from conceptatlas.core.errors import known


class EditMethod(NamedTuple):
    options: tuple[str, ...] = ()  # the keys of an experiment that it reads
    version: int = 1  # raise it with any change to its rows
    learns: bool = False


def module_of(method: str) -> ModuleType:
    known("edit method", method, METHODS)
    return import_module(f"{__name__}.{method}")


METHODS = {
    "equalise": EditMethod(
        ("passes", "rate", "restraint", "mixed_precision"), version=3, learns=True
    ),
    "map": EditMethod(("passes", "rate", "restraint", "mixed_precision"), learns=True),
    "resample": EditMethod(("spread",)),
    "midpoint": EditMethod(("midpoint_k",)),
    "leace": EditMethod(),
}
