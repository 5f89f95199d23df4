"""Blocks of a table that a device cannot hold, and the approximate search."""

import logging

import numpy as np
import psutil
import pytest

from conceptatlas import ConceptAtlasError, find_hierarchy
from conceptatlas.alignment.kept_searches import KeptSearches
from conceptatlas.search.approximate import approximate_neighbours
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from conceptatlas.search.table_blocks import in_blocks
from samples import brute_force, clustered


def unit(vectors):
    return unit_rows(vectors, np.arange(len(vectors)))


@pytest.mark.parametrize(
    ("message", "error"), [("out of memory", ConceptAtlasError), ("no kernel image", RuntimeError)]
)
def test_a_device_that_never_works_ends_the_search(message, error):
    def search(*request):
        raise RuntimeError(message)

    with pytest.raises(error, match=r"no memory left|no kernel image"):
        in_blocks(search, np.ones((2000, 4)), np.ones((5, 4)), 3)


@pytest.mark.slow
@pytest.mark.parametrize("probes", [1, 3])
def test_the_recorded_recall_is_the_true_one(probes, caplog):
    vectors = clustered(3000, 24, spread=1)
    with caplog.at_level(logging.WARNING):
        found, record = approximate_neighbours(unit(vectors), 15, probes, threads=2)
    exact = brute_force(vectors, 15)[0]
    true = np.mean([np.isin(*rows).mean() for rows in zip(exact, found.indices, strict=True)])
    assert true < 0.9
    assert record["recall"] == pytest.approx(true, abs=3 * record["recall_standard_error"])
    assert "more search.probes find more" in caplog.text


@pytest.mark.parametrize("rows", [1, 2, 30, 900])
def test_probing_every_cell_is_exact(rows):
    table = unit(clustered(rows))
    found, record = approximate_neighbours(table, 10, 1000)
    np.testing.assert_array_equal(found.indices, nearest_neighbours(table, 10).indices)
    assert record["recall"] == 1


def test_a_search_is_approximate_only_on_request():
    assert "approximate_search" not in find_hierarchy(clustered(), k=10).provenance
    record = find_hierarchy(clustered(), k=10, approximate=True).provenance["approximate_search"]
    assert record["sampled_rows"] == 600


def test_a_table_on_disk_does_not_stay_in_memory(tmp_path):
    path = tmp_path / "vectors.npy"
    np.save(path, np.ones((8192, 1024), np.float32))
    table = np.load(path, mmap_mode="r")
    np.testing.assert_array_equal(unit(table), 1 / 32)
    (mapped,) = (at for at in psutil.Process().memory_maps() if at.path == str(path))
    assert mapped.rss < table.nbytes / 8


def test_a_kept_search_serves_only_the_same_request(tmp_path):
    vectors, calls = tmp_path / "vectors.npy", []
    vectors.touch()

    def get(version=1, checksum="s", rows=(1, 2), count=3):
        def search():
            calls.append(None)
            return np.array([len(calls)])

        return KeptSearches(vectors, version).get(checksum, np.array(rows), count, search).item()

    assert [get(), get(), get(count=4), get(rows=(1, 3)), get(checksum="t")] == [1, 1, 2, 3, 4]
    assert [get(), get(version=2), get(version=2)] == [1, 5, 5]
    (kept,) = tmp_path.rglob("*.npz")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert get(version=2) == 6
