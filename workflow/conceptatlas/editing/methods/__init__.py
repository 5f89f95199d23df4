"""The registry of edit methods. Each is a module here that has ``prepare(model, options)``.

That returns a function which takes each group's token ids and a random generator, and gives all
their rows after a full edit.
"""

from typing import NamedTuple


class EditMethod(NamedTuple):
    options: tuple[str, ...] = ()  # the keys of an experiment that it reads
    version: int = 1  # raise it with any change to its rows


METHODS = {
    "resample": EditMethod(("spread",)),
    "midpoint": EditMethod(("midpoint_k",)),
    "leace": EditMethod(),
}
