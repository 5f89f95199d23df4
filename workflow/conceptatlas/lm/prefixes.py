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
        caches = _caches(model, (5, 6, 7)).values()
    kinds = {type(layer) for cache in caches for layer in cache.layers}
    return len(caches) == 1 and kinds <= {DynamicLayer, DynamicSlidingWindowLayer}


def shared_length(queries: Sequence[Query]) -> int:
    """Return the length of the start that these queries share, or 0 if it is not worth a pass."""
    length = min(min(query.shared, query.positions[0]) for query in queries)
    is_shared = len({query.inputs[:length] for query in queries}) == 1
    return length if is_shared and length * (len(queries) - 1) >= _TOKENS_WORTH_A_PASS else 0


def sharing_batches(queries: Sequence[Query]) -> Iterator[list[Query]]:
    """Yield batches that each share a start. Queries that gain nothing by that are left out."""
    by_start: dict[tuple[int, ...], list[Query]] = {}
    for query in sorted(queries, key=lambda query: len(query.inputs)):
        by_start.setdefault(query.inputs[: query.shared], []).append(query)
    for start, group in by_start.items():
        longest = len(group[-1].inputs)
        size = min(TOKENS_PER_BATCH // max(longest - len(start), 1), _MOST_CACHED // longest) or 1
        batches = (group[first : first + size] for first in range(0, len(group), size))
        yield from filter(shared_length, batches)


def after_start(model: Model, queries: Sequence[Query], length: int) -> dict[str, Any]:
    """Run the shared start, and return the arguments for the rest of each query."""
    with torch.no_grad():
        caches = _caches(model, queries[0].inputs[:length])
    for cache in caches.values():
        cache.batch_repeat_interleave(len(queries))
    whole = padded([query.inputs for query in queries], model.device)
    return whole | caches | {"input_ids": whole["input_ids"][:, length:]}


def _caches(model: Model, ids: Sequence[int]) -> dict[str, Any]:
    """A cache goes back in by the name under which it came out, which differs between versions."""
    arguments = padded([ids], model.device)
    output = model.network.base_model(**arguments, use_cache=True, return_dict=True)
    return {name: value for name, value in output.items() if type(value) is DynamicCache}
