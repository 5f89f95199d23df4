"""What an edit must beat: mere noise, and the same edit somewhere else."""

import numpy as np

from conceptatlas.core.errors import ConceptAtlasError

_CANDIDATES = 64


def noise_like(change: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a step in a random direction for each row, as long as that row's ``change``."""
    steps = random.normal(size=change.shape)
    return steps * (np.linalg.norm(change, axis=1) / np.linalg.norm(steps, axis=1))[:, None]


def matched_rows(
    unit: np.ndarray,
    lengths: np.ndarray,
    starts: np.ndarray,
    group: np.ndarray,
    free: np.ndarray,
    random: np.random.Generator,
) -> np.ndarray:
    """Return another cluster, among the ``free`` rows, that resembles ``group``.

    It has as many tokens, and as many word starts if there are enough. Of the neighbourhoods of
    some random tokens, it is the nearest to the group in tightness and in the length of its rows.
    Scattered tokens would be no match: any of the edits would move them much further.
    """
    pool = np.flatnonzero(free)
    if len(pool) < len(group):
        raise ConceptAtlasError(
            "The experiment edits over half of the vocabulary, so no matched control is left. "
            "Choose fewer tokens."
        )
    pieces = np.count_nonzero(~starts[pool])
    wanted_pieces = np.clip(
        np.count_nonzero(~starts[group]), len(group) - len(pool) + pieces, pieces
    )
    counts = {False: wanted_pieces, True: len(group) - wanted_pieces}
    anchors = random.choice(pool, min(_CANDIDATES, len(pool)), replace=False)

    def around(similarity: np.ndarray) -> np.ndarray:
        nearest = pool[np.argsort(-similarity[pool], kind="stable")]
        return np.concatenate([nearest[starts[nearest] == form][:n] for form, n in counts.items()])

    def shape(rows: np.ndarray) -> np.ndarray:
        return np.log([np.linalg.norm(unit[rows].mean(axis=0)) + 1e-9, lengths[rows].mean()])

    candidates = [around(similarity) for similarity in unit[anchors] @ unit.T]
    return np.sort(min(candidates, key=lambda rows: np.abs(shape(rows) - shape(group)).sum()))
