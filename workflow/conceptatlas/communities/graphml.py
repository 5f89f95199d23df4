"""The neighbour graph and the tree as GraphML, for Gephi, Cytoscape, igraph or networkx.

Lines are streamed: networkx would hold millions of edges as dictionaries, and would write the
control characters in tokens, which XML forbids.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import pyarrow as pa
from scipy.sparse import csr_array

from conceptatlas.communities.tree import ROOT, Hierarchy
from conceptatlas.io.files import written_whole

_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_graph(graph: csr_array, tokens: pa.Table, hierarchy: Hierarchy, path: Path) -> None:
    """Write the first k's graph. A node is a kept token, with its community at every k."""
    kept = tokens.filter(tokens["excluded"].is_null())
    ids = kept["token_id"].to_pylist()
    columns = {"label": kept["token"].to_pylist(), "text": kept["text"].to_pylist()}
    for row in hierarchy.communities.to_pylist():  # each level lists the kept tokens in order
        columns.setdefault(f"community_k{row['k']}", []).append(row["community"])
    keys = [*(("node", name, "string") for name in columns), ("edge", "weight", "double")]
    nodes = (
        _node(token_id, {name: values[row] for name, values in columns.items()})
        for row, token_id in enumerate(ids)
    )

    def edges() -> Iterator[str]:
        for row, token_id in enumerate(ids):
            span = slice(graph.indptr[row], graph.indptr[row + 1])
            yield "".join(
                f'<edge source="{token_id}" target="{ids[other]}">'
                f'<data key="weight">{weight:.9g}</data></edge>\n'
                for other, weight in zip(
                    graph.indices[span], graph.data[span].tolist(), strict=True
                )
                if other > row
            )

    _write(path, keys, "undirected", chain(nodes, edges()))


def write_tree(hierarchy: Hierarchy, tokens: pa.Table, path: Path) -> None:
    """Write the tree, from the root through the communities down to the tokens."""
    branches = hierarchy.tree.to_pylist()
    finest = branches[-1]["k"]
    leaves = [row for row in hierarchy.communities.to_pylist() if row["k"] == finest]
    spellings = tokens["token"].to_pylist()
    types = {"label": "string", "kind": "string", "k": "int", "size": "long"}
    types |= {"members_hash": "string", "token_id": "long"}

    def elements() -> Iterator[str]:
        yield _node(ROOT, {"label": ROOT, "kind": "root", "size": len(leaves)})
        for branch in branches:
            name, parent = branch.pop("community"), branch.pop("parent")
            yield _node(name, {"label": name, "kind": "community", **branch})
            yield f'<edge source="{parent}" target="{name}"/>\n'
        for leaf in leaves:
            token_id = leaf["token_id"]
            data = {"label": spellings[token_id], "kind": "token", "token_id": token_id, "size": 1}
            yield _node(f"t{token_id}", data)
            yield f'<edge source="{leaf["community"]}" target="t{token_id}"/>\n'

    _write(path, [("node", *entry) for entry in types.items()], "directed", elements())


def _node(name: object, data: dict[str, Any]) -> str:
    fields = "".join(f'<data key="{key}">{_as_text(value)}</data>' for key, value in data.items())
    return f'<node id="{name}">{fields}</node>\n'


def _as_text(value: object) -> str:
    shown = _FORBIDDEN_IN_XML.sub(lambda found: ascii(found[0])[1:-1], str(value))
    return escape(shown, {"\r": "&#13;"})


def _write(
    path: Path, keys: list[tuple[str, str, str]], direction: str, elements: Iterable[str]
) -> None:
    head = [
        '<?xml version="1.0" encoding="UTF-8"?>\n',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n',
        *(
            f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
            for owner, name, kind in keys
        ),
        f'<graph edgedefault="{direction}">\n',
    ]
    with written_whole(path) as stream:
        stream.writelines(
            line.encode() for line in chain(head, elements, ["</graph>\n</graphml>\n"])
        )
