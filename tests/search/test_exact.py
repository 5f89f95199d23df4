from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from conceptatlas import ConceptAtlasError
from conceptatlas.search import cpu_backend, faiss_backend, torch_backend, vnni
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.exact import nearest_neighbours, neighbours_within_groups, shard_rows
from conceptatlas.search.ranking import rank, unit_rows
from samples import brute_force, clustered

GPU_BACKENDS = [pytest.param(name, marks=pytest.mark.gpu) for name in ("faiss_gpu", "torch_cuda")]


@pytest.fixture(params=["cpu", "faiss_cpu", "torch_cpu", *GPU_BACKENDS])
def backend(request):
    try:
        return choose_backend(request.param)
    except ConceptAtlasError as error:
        if "finds no GPU" not in str(error):
            raise
        pytest.skip(f"{request.param} has no device")


def unit(vectors):
    return unit_rows(vectors, np.arange(len(vectors)))


def every_pair_ranked(rows, count):
    everyone = np.arange(len(rows))
    return rank(rows, everyone, np.tile(everyone, (len(rows), 1)), count)


def assert_identical(found, expected):
    np.testing.assert_array_equal(found.indices, expected.indices)
    np.testing.assert_array_equal(found.distances, expected.distances)


@pytest.mark.parametrize(
    ("rows", "width", "count"), [(40, 3, 5), (700, 50, 99), (1301, 64, 10), (1100, 300, 50)]
)
def test_neighbours_are_those_of_brute_force(backend, rows, width, count):
    vectors = clustered(rows, width)
    found = nearest_neighbours(unit(vectors), count, backend=backend, threads=2)
    indices, distances = brute_force(vectors, count)
    np.testing.assert_allclose(found.distances, distances, atol=3e-7)
    # Only neighbours that are tied within float32 rounding can change places.
    assert (found.indices == indices).mean() > 0.999


@pytest.mark.parametrize("spread", [0, 1e-6, 1e-4, 1e-2])
def test_ties_and_near_ties_give_the_same_bits_on_every_backend(backend, spread):
    rows = unit(clustered(1200, 40, groups=5, spread=spread))
    found = nearest_neighbours(rows, 20, backend=backend, threads=2)
    assert_identical(found, every_pair_ranked(rows, 20))


def test_duplicates_are_at_distance_zero_in_order_of_id_and_never_the_row_itself(backend):
    found = nearest_neighbours(unit(clustered(600, groups=3, spread=0)), 4, backend=backend)
    assert found.indices[[0, 6, 599]].tolist() == [[3, 6, 9, 12], [0, 3, 9, 12], [2, 5, 8, 11]]
    assert not found.distances.any()


@pytest.mark.parametrize(("size", "shards"), [(1300, 2), (1300, 7), (100, 3), (3, 5)])
@pytest.mark.parametrize("spread", [1e-5, 0.3])
def test_shards_give_the_result_of_one_search(backend, size, shards, spread):
    rows = unit(clustered(size, 40, spread=spread))
    parts = [
        nearest_neighbours(rows, 20, rows=shard_rows(size, at, shards), backend=backend, threads=2)
        for at in range(shards)
    ]
    joined = parts[0]._make(map(np.concatenate, zip(*parts, strict=True)))
    assert_identical(joined, every_pair_ranked(rows, 20))


def test_a_table_that_exceeds_the_device_is_searched_in_blocks(backend, monkeypatch):
    if backend is cpu_backend.propose:
        pytest.skip("it has no device to copy the table to")
    module, sizes = faiss_backend if backend.func is faiss_backend.propose else torch_backend, []
    search_block = module.search_block

    def on_a_small_device(block, *request, gpu):
        sizes.append(len(block))
        if len(block) > 400:
            raise RuntimeError("CUDA out of memory")
        return search_block(block, *request, gpu=gpu)

    monkeypatch.setattr(module, "search_block", on_a_small_device)
    rows = unit(clustered(1301, 256))
    indices, scores = backend(rows, slice(0, 1301), 330, 2)
    assert sizes == [1301, 651, 326, 326, 326, 323]
    exact = rows.astype(np.float64) @ rows.T.astype(np.float64)
    np.testing.assert_allclose(scores, np.take_along_axis(exact, indices, axis=1), atol=5e-6)
    np.testing.assert_allclose(np.sort(scores), np.sort(exact)[:, -330:], atol=5e-6)


def test_a_backend_is_precise_enough_to_be_trusted(backend):
    """Otherwise the CPU would quietly repeat the whole search, and the other tests would pass."""
    rows = unit(clustered(900, 256))
    indices, scores = backend(rows, slice(0, 900), 30, 2)
    exact = rows.astype(np.float64) @ rows.T.astype(np.float64)
    np.testing.assert_allclose(scores, np.take_along_axis(exact, indices, axis=1), atol=5e-6)
    np.testing.assert_allclose(np.sort(scores), np.sort(exact)[:, -30:], atol=5e-6)


def test_a_backend_with_coarse_scores_still_gives_exact_neighbours():
    def coarse(rows, *request):
        rounded = torch.from_numpy(rows).bfloat16().float().numpy()
        return cpu_backend.propose(rounded, *request)

    rows = unit(clustered(1000, 32, groups=2, spread=0.05))
    assert_identical(nearest_neighbours(rows, 10, backend=coarse), every_pair_ranked(rows, 10))


def test_torch_ignores_and_restores_the_callers_precision():
    matmul = torch.backends.mkldnn.matmul
    before, matmul.fp32_precision = matmul.fp32_precision, "bf16"
    try:
        test_a_backend_is_precise_enough_to_be_trusted(choose_backend("torch_cpu"))
        assert matmul.fp32_precision == "bf16"
    finally:
        matmul.fp32_precision = before


@given(st.integers(1, 1200), st.integers(2, 70), st.integers(1, 300), st.integers(1, 4))
def test_any_shape_gives_the_ranking_of_all_pairs(size, width, count, threads):
    # Small whole numbers make many exact ties.
    vectors = np.random.default_rng(size).integers(1, 4, (size, width)) * (-1) ** np.arange(width)
    rows = unit(vectors.astype(np.float32))
    assert_identical(
        nearest_neighbours(rows, count, threads=threads), every_pair_ranked(rows, count)
    )


def test_distances_follow_the_documented_order_of_summation():
    rows = unit(clustered(2, 100))
    squares = (rows[0] - rows[1]) ** 2
    lanes = squares[:32] + squares[32:64] + squares[64:96]
    while len(lanes) > 1:
        lanes = lanes[: len(lanes) // 2] + lanes[len(lanes) // 2 :]
    total = lanes[0]
    for square in squares[96:]:
        total += square
    assert nearest_neighbours(rows, 1).distances[0, 0] == total / 2


def test_four_points_worked_out_by_hand():
    found = nearest_neighbours(unit(np.array([[2, 0], [0, 3], [-1, 0], [3, 4]], np.float32)), 4)
    assert found.indices.tolist() == [[3, 1, 2, -1], [3, 0, 2, -1], [1, 3, 0, -1], [1, 0, 2, -1]]
    np.testing.assert_allclose(found.distances[0], [0.4, 1, 2, np.inf], atol=1e-6)


def test_huge_and_tiny_rows_normalise():
    vectors = np.array([[3e38, 3e38], [1e-44, 1e-44]], np.float32)
    np.testing.assert_allclose(unit(vectors), np.sqrt(0.5), rtol=1e-6)


def test_groups_are_searched_on_their_own():
    rows, bounds = unit(clustered(800)), np.array([0, 3, 400, 420, 800])
    found = neighbours_within_groups(rows, bounds, 7)
    for start, stop in pairwise(bounds):
        count = min(7, stop - start - 1)
        expected = brute_force(rows[start:stop], count)[0] + start
        np.testing.assert_array_equal(found.indices[start:stop, :count], expected)
        assert (found.indices[start:stop, count:] == -1).all()


@pytest.mark.skipif(not vnni.is_available(), reason="this processor has no VNNI")
@pytest.mark.parametrize("width, spread, shift", [(256, 1, 0), (301, 0.01, 0), (768, 1, 20)])
def test_narrow_numbers_bound_every_similarity_and_change_no_neighbour(width, spread, shift):
    vectors = clustered(1100, width, spread=spread) + shift
    vectors[0] *= -1
    # The largest values that a row can hold, and the largest sums.
    vectors[1:5] = np.eye(width)[0], -np.eye(width)[0], np.ones(width), -np.ones(width)
    unit, tile = unit_rows(vectors, np.arange(1100)), np.empty((1120, 1120), np.float32)
    (rounded := vnni.IntegerRows(unit)).multiply(slice(0, 1100), slice(0, 1100), tile)
    excess = tile[:1100, :1100] - unit.astype(float) @ unit.astype(float).T
    assert np.abs(excess).max() <= rounded.error < 0.06
    everyone = np.broadcast_to(np.arange(1100), (1100, 1100))
    expected = rank(unit, np.arange(1100), everyone, 30)
    for rows in (slice(0, 1100), slice(333, 777)):
        found = nearest_neighbours(unit, 30, rows=rows, threads=2)
        np.testing.assert_array_equal(found, [part[rows] for part in expected])


@pytest.mark.parametrize("copies", [10, 11, 12, 400])
def test_copies_of_a_row_are_searched_once_with_the_same_result(copies):
    vectors, random = clustered(1000), np.random.default_rng(copies)
    for rows in np.split(random.permutation(1000)[: 2 * copies], 2):
        vectors[rows] = vectors[rows[0]]
    unit, everyone = unit_rows(vectors, np.arange(1000)), np.tile(np.arange(1000), (1000, 1))
    expected = rank(unit, np.arange(1000), everyone, 10)
    np.testing.assert_array_equal(nearest_neighbours(unit, 10), expected)


@pytest.mark.skipif(not vnni.is_available(), reason="this processor has no VNNI")
def test_integers_are_not_used_where_they_cannot_tell_the_neighbours_apart():
    assert vnni.pays(unit(clustered(1100, 256, groups=5, spread=1)), 30)
    assert not vnni.pays(unit(clustered(1100, 256, groups=5, spread=0.01)), 30)
