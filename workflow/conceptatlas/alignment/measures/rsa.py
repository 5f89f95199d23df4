"""Spearman's correlation of the two models' cosines (Kriegeskorte et al., 2008).

Up to 1,000 tokens, every pair counts. Beyond that, the pairs within random sets of tokens do.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import spearmanr

from conceptatlas.alignment.moments import Rows
from conceptatlas.search.ranking import unit_rows

_ABOUT_PAIRS = 500_000


def overall(first: Rows, second: Rows, groups: Sequence[np.ndarray]) -> Iterator[float]:
    count = len(first[1])
    order, size = np.random.default_rng(1).permutation(count), max(2, 2 * _ABOUT_PAIRS // count)
    pairs, cosines = [], []
    for batch in np.array_split(order, -(-count // size)):
        upper = np.triu_indices(len(batch), 1)
        units = (unit_rows(table, rows[batch]) for table, rows in (first, second))
        pairs.append(batch[np.array(upper)])
        cosines.append([(unit @ unit.T)[upper] for unit in units])
    members, values = np.hstack(pairs), np.hstack(cosines)
    for group in (order[:0], *groups):
        yield spearmanr(*values[:, ~np.isin(members, group).any(axis=0)]).statistic
