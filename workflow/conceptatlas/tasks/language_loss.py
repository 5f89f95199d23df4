"""A language model's loss on a text, with fewer and fewer distinct rows. Nothing is trained."""

import logging
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.core.bootstrap import Bootstrap
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.apply import patched
from conceptatlas.editing.patches import Patch
from conceptatlas.lm.cloze import Cloze, Request, Unscorable
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor
from conceptatlas.tasks.arms import distinct_rows
from conceptatlas.tasks.terms import UNEDITED_ARM

logger = logging.getLogger(__name__)

_LOOSE_SPACE = re.compile(
    r" (?=[.,;:!?%)\]]|['\u2019](?:s|re|ve|ll|d|m)\b|n['\u2019]t\b)|(?<=[(\[$]) "
)
_SCHEMA = pa.schema(
    {"arm": pa.string(), "k": pa.int32(), "tied_output": pa.string(), "rows": pa.int64()}
    | dict.fromkeys(("loss", "low", "high", "change", "change_low", "change_high"), pa.float64())
    | {"tokens": pa.int64(), "sentences": pa.int64()}
)


class Arm(NamedTuple):
    name: str
    k: int | None
    patch: Patch


def loss_table(model: Model, sentences: Sequence[list[str]], arms: Iterable[Arm]) -> pa.Table:
    """Return the loss in nats per token, with intervals from a bootstrap over sentences.

    An output layer that shares the input table is scored twice: once unchanged ("keep"), and once
    with the same new rows ("follow").
    """
    predictor = Predictor(model)
    asked, owners = _ask(Cloze(model), sentences)
    queries = [request.query for request in asked]
    targets = np.concatenate([request.targets for request in asked])
    bootstrap, rows = Bootstrap(owners), []
    nothing = Patch(np.zeros(0, np.int64), np.zeros((0, model.table.shape[1]), np.float32))
    unedited = None
    for name, k, patch in chain([Arm(UNEDITED_ARM, None, nothing)], arms):
        with patched([model.table], patch):
            states, count = predictor.states(queries), distinct_rows(model.table)
        for tied_output in ("keep", "follow") if predictor.output_was_tied else ("keep",):
            with patched(predictor.tables(tied_output)[1:], patch):
                losses = -predictor.log_probabilities(states, np.arange(len(targets)), targets)
            loss = bootstrap.ratio(losses, np.ones(len(losses)))
            unedited = unedited or loss
            change = loss.minus(unedited)
            values = (name, k, tied_output, count, loss.value, *loss.interval(), change.value)
            counts = (loss.n, bootstrap.clusters)
            rows.append(
                dict(zip(_SCHEMA.names, (*values, *change.interval(), *counts), strict=True))
            )
        logger.info("%s, %s rows", name, f"{count:,}")
    return pa.Table.from_pylist(rows, _SCHEMA)


def _ask(cloze: Cloze, sentences: Sequence[list[str]]) -> tuple[list[Request], np.ndarray]:
    """Return the requests, and the sentence of each token that they ask for."""
    asked, owners = [], []
    for number, words in enumerate(sentences):
        if "<unk>" in words:  # WikiText's mark for a rare word, which no model was trained on
            continue
        with suppress(Unscorable):
            for request in cloze.running(_LOOSE_SPACE.sub("", " ".join(words)), turn=number):
                asked.append(request)
                owners += [number] * len(request.targets)
    if not asked:
        raise ConceptAtlasError(
            "Every sentence of the text is too long for the model, or holds an <unk>. Give another."
        )
    return asked, np.array(owners)
