"""The target `alignment`: how far two models agree on their tokens' neighbours."""

from collections.abc import Sequence
from functools import partial

import pyarrow as pa

from conceptatlas.alignment.overlap import Alignment, Keeper, align_pair, with_caseless
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.search.exact import Backend


def align(
    models: dict[str, Embeddings],
    settings: AlignmentSettings,
    backend: Backend,
    threads: int,
    keepers: Sequence[Keeper | None] = (None, None),
) -> tuple[Alignment, pa.Table]:
    """Score a pair of models. If only one is cased, also return the tokens' caseless scores."""
    (first_name, first), (second_name, second) = models.items()
    score = partial(
        align_pair,
        first,
        second,
        (first_name, second_name),
        backend=backend,
        threads=threads,
        keepers=keepers,
    )
    return with_caseless(score(settings), score, (first, second))
