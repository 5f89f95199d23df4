"""Louvain on CSR arrays (Blondel, Guillaume, Lambiotte and Lefebvre, 2008).

After one pass over all nodes, only the neighbours of a moved node are visited again (Traag,
Waltman and van Eck, 2019). Each graph runs in one thread with its own random stream.
"""

import numpy as np
from scipy.sparse import csr_array

from conceptatlas.core.parallel import kernel

# A move must gain this share of the node's degree, so that rounding cannot cause endless swaps.
_MIN_GAIN = 1e-12


def louvain(
    graph: csr_array,
    bounds: np.ndarray,
    seeds: np.ndarray,
    *,
    resolution: float = 1.0,
    max_levels: int | None = None,
) -> np.ndarray:
    """Label the nodes of each diagonal block of ``graph`` as a graph of its own.

    Block b holds the nodes from ``bounds[b]`` to the next bound and uses ``seeds[b]``. No label
    occurs in two blocks.
    """
    labels = np.empty(graph.shape[0], np.int64)
    _label_blocks(
        graph.indptr.astype(np.int64),
        graph.indices.astype(np.uint32),
        graph.data.astype(np.float32, copy=False),
        bounds.astype(np.int64),
        seeds.astype(np.uint64),
        float(resolution),
        max_levels or graph.shape[0],
        labels,
    )
    return labels


@kernel
def _label_blocks(
    starts: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    seeds: np.ndarray,
    resolution: float,
    max_levels: int,
    labels: np.ndarray,
) -> None:
    """Run Louvain on every block. This renumbers ``targets`` and advances ``seeds`` in place."""
    for block in range(len(seeds)):
        first, size = bounds[block], bounds[block + 1] - bounds[block]
        for edge in range(starts[first], starts[first + size]):
            targets[edge] -= first
        level = (starts[first : first + size + 1], targets, weights)
        for node in range(size):
            labels[first + node] = node
        for _ in range(max_levels):
            community = _move_nodes(*level, resolution, seeds[block : block + 1])
            count = _renumber(community)
            if count == len(community):
                break
            for node in range(first, first + size):
                labels[node] = community[labels[node]]
            level = _aggregate(*level, community, count)
        for node in range(first, first + size):
            labels[node] += first


@kernel
def _move_nodes(
    starts: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    resolution: float,
    random_state: np.ndarray,
) -> np.ndarray:
    """Move each node to the neighbouring community that raises modularity most, until none does."""
    size = len(starts) - 1
    community = np.empty(size, np.uint32)
    degree = np.zeros(size)
    volume = np.zeros(size)
    total = 0.0
    for node in range(size):
        community[node] = node
        for edge in range(starts[node], starts[node + 1]):
            degree[node] += weights[edge]
        volume[node] = degree[node]
        total += degree[node]
    if total == 0:
        return community

    queue = _shuffled(size, random_state)
    queued = np.ones(size, np.bool_)
    head, waiting = 0, size
    link = np.zeros(size)
    linked = np.empty(size + 1, np.uint32)
    while waiting:
        node = queue[head]
        head, waiting = (head + 1) % size, waiting - 1
        queued[node] = False
        edges = slice(starts[node], starts[node + 1])
        others, strengths = targets[edges], weights[edges]
        count = 0
        for edge in range(len(others)):
            if others[edge] != node:
                label = community[others[edge]]
                linked[count] = label
                count += link[label] == 0
                link[label] += strengths[edge]

        current = community[node]
        volume[current] -= degree[node]
        cost = resolution * degree[node] / total
        best, best_gain = current, link[current] - cost * volume[current] + _MIN_GAIN * degree[node]
        for label in linked[:count]:
            gain = link[label] - cost * volume[label]
            link[label] = 0
            if gain > best_gain:
                best, best_gain = label, gain
        volume[best] += degree[node]
        if best == current:
            continue
        community[node] = best
        for other in others:
            if not queued[other] and community[other] != best:
                queue[(head + waiting) % size] = other
                queued[other] = True
                waiting += 1
    return community


@kernel
def _aggregate(
    starts: np.ndarray, targets: np.ndarray, weights: np.ndarray, community: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the graph whose nodes are the communities; inner edges become loops."""
    size = len(community)
    first_member = np.full(count, -1)
    next_member = np.empty(size, np.int64)
    for node in range(size - 1, -1, -1):
        next_member[node] = first_member[community[node]]
        first_member[community[node]] = node

    room = min(starts[size] - starts[0], count * count) + 1
    new_starts = np.zeros(count + 1, np.int64)
    new_targets = np.empty(room, np.uint32)
    new_weights = np.empty(room, np.float32)
    link = np.zeros(count)
    end = 0
    for group in range(count):
        node = first_member[group]
        while node >= 0:
            for edge in range(starts[node], starts[node + 1]):
                label = community[targets[edge]]
                new_targets[end] = label
                end += link[label] == 0
                link[label] += weights[edge]
            node = next_member[node]
        for edge in range(new_starts[group], end):
            new_weights[edge] = link[new_targets[edge]]
            link[new_targets[edge]] = 0
        new_starts[group + 1] = end
    return new_starts, new_targets, new_weights


@kernel
def _renumber(community: np.ndarray) -> int:
    """Number the communities from zero in place, and return how many there are."""
    number = np.full(len(community), -1)
    count = 0
    for node in range(len(community)):
        if number[community[node]] < 0:
            number[community[node]] = count
            count += 1
        community[node] = number[community[node]]
    return count


@kernel
def _shuffled(size: int, state: np.ndarray) -> np.ndarray:
    """Return a random order from SplitMix64, whose stream no library update can change."""
    order = np.zeros(size, np.int64)
    for place in range(size):
        state[0] += np.uint64(0x9E3779B97F4A7C15)
        bits = state[0]
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        other = (bits ^ (bits >> np.uint64(31))) % np.uint64(place + 1)
        order[place] = order[other]
        order[other] = place
    return order
