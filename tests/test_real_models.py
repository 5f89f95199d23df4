"""Real models from the hub, against transformers, FAISS, igraph and known figures."""

import random
from collections import Counter

import faiss
import igraph
import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from scipy.sparse import triu
from transformers import AutoTokenizer

from conceptatlas import align, find_hierarchy, load_embeddings
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.partition import split_first_level
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from samples import column, groups_at, real

pytestmark = pytest.mark.network

ALBERT, T5_SMALL, T5_BASE = "albert/albert-base-v2", "google-t5/t5-small", "google-t5/t5-base"
GPT2, BERT = "openai-community/gpt2", "google-bert/bert-base-uncased"


@pytest.mark.parametrize(
    ("repo", "shape", "set_aside"),
    [
        (ALBERT, (30000, 128), {"special": 5}),
        (T5_SMALL, (32128, 512), {"special": 103, "padding": 28}),
        (GPT2, (50257, 768), {"special": 1}),
        (BERT, (30522, 768), {"special": 5, "reserved": 994}),
    ],
)
def test_tokens_are_those_of_the_models_own_tokenizer(repo, shape, set_aside):
    embeddings = real(repo)
    tokenizer = AutoTokenizer.from_pretrained(repo)
    assert embeddings.vectors.shape == shape
    assert Counter(filter(None, column(embeddings, "excluded"))) == set_aside
    ids = list(range(len(tokenizer)))
    assert column(embeddings, "token")[: len(ids)] == tokenizer.convert_ids_to_tokens(ids)
    text = " the unbelievably quick aardvarks" + (" 日本語 🙂" if repo == GPT2 else "")
    rows = embeddings.tokens.take(tokenizer.encode(text, add_special_tokens=False)).to_pylist()
    assert b"".join(b" " * row["word_start"] + row["bytes"] for row in rows) == text.encode()


def test_the_ranged_download_equals_the_whole_checkpoint(tmp_path, monkeypatch):
    real(ALBERT)
    whole = load_file(hf_hub_download(ALBERT, "model.safetensors"))
    for cache_name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{cache_name}", str(tmp_path))
    expected = whole["albert.embeddings.word_embeddings.weight"]
    np.testing.assert_array_equal(load_embeddings(ALBERT).vectors, expected)


@pytest.mark.parametrize(
    ("first", "shared", "expected"),
    [
        (T5_SMALL, 32100, [0.749, 0.735, 0.707, 0.589]),
        (ALBERT, 12307, [0.515, 0.498, 0.476, 0.437]),
    ],
)
@pytest.mark.slow
def test_alignment_with_t5_base_equals_an_independent_computation(first, shared, expected):
    scores = align(real(first, True), real(T5_BASE, True)).scores
    assert set(scores["shared_tokens"].to_pylist()) == {shared}
    assert scores["alignment"].to_pylist() == pytest.approx(expected, abs=5e-4)


@pytest.mark.slow
def test_alberts_first_level_against_faiss_and_igraph():
    unit = unit_rows(real(ALBERT).vectors, real(ALBERT).kept_ids)
    neighbours = nearest_neighbours(unit, 99, threads=2)
    similarities, _ = faiss.knn(unit[::10].copy(), unit, 100, faiss.METRIC_INNER_PRODUCT)
    np.testing.assert_allclose(neighbours.distances[::10], 1 - similarities[:, 1:], atol=2e-6)

    unit = unit[::3].copy()  # igraph takes half a minute for all
    graph = fuzzy_graph(nearest_neighbours(unit, 99, threads=2), threads=2)
    upper = triu(graph, format="coo")
    peer = igraph.Graph(n=len(unit), edges=np.column_stack([upper.row, upper.col]))
    weights = upper.data.tolist()
    random.seed(0)
    ours = peer.modularity(split_first_level(graph, HierarchySettings()).tolist(), weights)
    assert ours > peer.community_multilevel(weights).modularity - 0.005


def test_albert_groups_the_weekdays_apart_from_the_colours():
    ids = {token: at for at, token in enumerate(column(real(ALBERT), "token"))}
    groups = groups_at(find_hierarchy(real(ALBERT)), 50)
    community = {member: path for path, members in groups.items() for member in members}
    days = {community[ids[f"▁{day}"]] for day in ("monday", "tuesday", "thursday", "friday")}
    assert len(days) == 1
    assert community[ids["▁yellow"]] not in days
