"""The target `health`: which rows of a vocabulary are broken."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.documents import Document
from conceptatlas.embeddings.table import Embeddings
from conceptatlas.health.result import concluded
from conceptatlas.health.suspects import find_suspects, unverified
from conceptatlas.health.usage import Generation

if TYPE_CHECKING:
    from conceptatlas.lm.model import Model


class Vocabulary(NamedTuple):
    embeddings: Embeddings
    output: np.ndarray | None  # the output layer's table, unless it is tied or absent
    tokenizer: Any
    generation: Generation


def check(
    vocabulary: Vocabulary,
    corpus: Sequence[Document],
    load_model: Callable[[], "Model"] | None,
    must_verify: bool = False,
) -> pa.Table:
    """Return the suspects. With ``load_model``, the model is asked to repeat them.

    If it cannot be loaded or asked, the reason becomes a note, or with ``must_verify`` an error.
    """
    embeddings, output, tokenizer, generation = vocabulary
    suspects = find_suspects(embeddings, output, tokenizer, corpus, generation)
    if load_model:
        try:
            model = load_model()
            from conceptatlas.health.verification import verify_suspects  # imports torch

            suspects = verify_suspects(suspects, model)
        except ConceptAtlasError as error:
            if must_verify:
                raise
            suspects = unverified(suspects, str(error))
    return concluded(suspects)
