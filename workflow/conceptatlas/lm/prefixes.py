"""Running the start that several inputs of a causal model share only once."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from conceptatlas.lm.batches import TOKENS_PER_BATCH, padded
from conceptatlas.lm.cloze import Query
from conceptatlas.lm.model import Model

# The shared start takes a pass of its own, which pays only if it spares this many tokens.
_TOKENS_WORTH_A_PASS = 40
# Every input of a batch holds a copy of the start's keys and values.
_MOST_CACHED = 8 * TOKENS_PER_BATCH


def can_share(model: Model) -> bool:
    """Whether every layer keeps plain keys and values. A recurrent layer keeps other states."""
    if model.family != "causal" or not model.ignores_padding:
        return False
    with torch.no_grad():
        caches = _caches(model, [(5, 6, 7)]).values()
    kinds = {type(layer) for cache in caches for layer in cache.layers}
    return len(caches) == 1 and kinds <= {DynamicLayer, DynamicSlidingWindowLayer}


def shared_length(queries: Sequence[Query]) -> int:
    """Return the length of the starts that are run apart, or 0 if they are not worth a pass."""
    length = min(map(_start_length, queries))
    repeated = len(queries) - len({query.inputs[:length] for query in queries})
    return length if length * repeated >= _TOKENS_WORTH_A_PASS else 0


def sharing_batches(queries: Sequence[Query]) -> Iterator[list[Query]]:
    """Yield batches whose starts have one length. Queries that gain nothing by that are left out.

    A batch can hold several starts, so that its texts are of similar lengths and need little
    padding.
    """
    by_length: dict[int, list[Query]] = {}
    for query in sorted(queries, key=lambda query: (len(query.inputs), query.inputs)):
        by_length.setdefault(_start_length(query), []).append(query)
    for length, group in by_length.items():
        batches: list[list[Query]] = [[]]
        for query in group:
            batch, width = batches[-1], len(query.inputs)
            size = min(TOKENS_PER_BATCH // max(width - length, 1), _MOST_CACHED // width)
            padding = len(batch) * (width - len(batch[-1].inputs)) if batch else 0
            if len(batch) >= max(size, 1) or padding > _TOKENS_WORTH_A_PASS + 2 * length:
                batches.append([])
            batches[-1].append(query)
        yield from filter(shared_length, batches)


def after_start(model: Model, queries: Sequence[Query], length: int) -> dict[str, Any]:
    """Run each distinct start once, and return the arguments for the rest of each query."""
    starts = [query.inputs[:length] for query in queries]
    places = {start: place for place, start in enumerate(dict.fromkeys(starts))}
    with torch.no_grad():
        caches = _caches(model, [*places])
    for cache in caches.values():
        cache.batch_select_indices(torch.tensor([*map(places.get, starts)], device=model.device))
    whole = padded([query.inputs for query in queries], model.device)
    return whole | caches | {"input_ids": whole["input_ids"][:, length:]}


def _start_length(query: Query) -> int:
    return min(query.shared, query.positions[0])


def _caches(model: Model, starts: Sequence[Sequence[int]]) -> dict[str, Any]:
    """A cache goes back in by the name under which it came out, which differs between versions."""
    arguments = padded(starts, model.device)
    output = model.network.base_model(**arguments, use_cache=True, return_dict=True)
    return {name: value for name, value in output.items() if type(value) is DynamicCache}
