import networkx as nx
import numpy as np
import pytest

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.communities.graphml import write_graph, write_tree
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from samples import AWKWARD_TOKENS, clustered, groups_at

TOKENS = [None, "a\r\nb", "&amp;", "]]>", "\x00", *AWKWARD_TOKENS]
SHOWN = [{"\x00": "\\x00", "\x0c": "\\x0c"}.get(token, token) for token in TOKENS]


@pytest.fixture
def model():
    embeddings = load_embeddings(clustered(len(TOKENS), groups=3), tokens=TOKENS)
    return embeddings, find_hierarchy(embeddings, k=[8, 3])


def test_networkx_reads_back_the_weights_tokens_and_communities(model, tmp_path):
    embeddings, hierarchy = model
    graph = fuzzy_graph(nearest_neighbours(unit_rows(embeddings.vectors, embeddings.kept_ids), 7))
    write_graph(graph, embeddings.tokens, hierarchy, tmp_path / "graph.graphml")
    read = nx.read_graphml(tmp_path / "graph.graphml", node_type=int)
    assert dict(read.nodes(data="label")) == dict(list(enumerate(SHOWN))[1:])
    np.testing.assert_array_equal(nx.to_numpy_array(read, dtype=np.float32), graph.toarray())
    for path, members in groups_at(hierarchy, 3).items():
        assert {read.nodes[member]["community_k3"] for member in members} == {path}


def test_the_tree_leads_from_the_root_to_every_token(model, tmp_path):
    embeddings, hierarchy = model
    write_tree(hierarchy, embeddings.tokens, tmp_path / "tree.graphml")
    tree = nx.read_graphml(tmp_path / "tree.graphml")
    assert nx.is_arborescence(tree)
    for path, members in groups_at(hierarchy, 3).items():
        assert tree.nodes[path]["size"] == len(members)
        for member in members:
            leaf = f"t{member}"
            assert nx.shortest_path(tree, "0", leaf) == ["0", path.rpartition("_")[0], path, leaf]
            assert tree.nodes[leaf]["label"] == SHOWN[member]
