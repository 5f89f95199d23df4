"""A line that shows what a long call is doing, in a notebook or a terminal."""

import logging
import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from tqdm.auto import tqdm

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_SECONDS_UNSEEN = 2
_IN_USE = threading.Lock()


class _Line(logging.Handler):
    """Show each step, and pass on to the caller's handlers only what they asked for."""

    def __init__(self, title: str, passed_from: int) -> None:
        super().__init__()
        self._passed_from = passed_from
        self.bar = tqdm(
            desc=title,
            bar_format="{desc} [{elapsed}]{postfix}",
            delay=_SECONDS_UNSEEN,
            leave=False,
            disable=None,
        )

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= self._passed_from:
            with self.bar.external_write_mode():
                logging.root.callHandlers(record)
        if record.levelno == logging.INFO:
            self.bar.set_postfix_str(record.getMessage(), refresh=False)
            self.bar.update()


def shows_progress(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def call(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        logger = logging.getLogger("conceptatlas")
        # Whoever has set this logger up has chosen how to follow the work.
        if logger.handlers or logger.level or not _IN_USE.acquire(blocking=False):
            return function(*arguments, **options)
        line = _Line(function.__name__, logging.root.level)
        logger.addHandler(line)
        logger.setLevel(min(logging.INFO, logging.root.level or 1))
        propagated, logger.propagate = logger.propagate, False
        try:
            return function(*arguments, **options)
        finally:
            logger.removeHandler(line)
            logger.setLevel(logging.NOTSET)
            logger.propagate = propagated
            line.bar.close()
            _IN_USE.release()

    return call
