"""Any model that has a hierarchy also has an evaluation, however small or odd it is."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.communities.fuzzy import fuzzy_graph
from conceptatlas.embeddings.table import shared_ids
from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.findings import KINDS, Findings
from conceptatlas.evaluation.flags import flag_table
from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.matching import match_communities
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.overview import level_rows, selection_rows
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.settings import NullSettings
from conceptatlas.evaluation.stability import measure_stability
from conceptatlas.search.exact import nearest_neighbours
from conceptatlas.search.ranking import unit_rows
from samples import AWKWARD_TOKENS, words
from subjects import named, reference, scored, subject

FEW = NullSettings(shuffles=10)
POOL = [*AWKWARD_TOKENS, "", " ", "The", "\udcff", *words(30, "")]
REFERENCES = [
    reference({"name": ["The", "Nan"]}, "names", "overall", positions={"Chad": (1, 2)}),
    reference({"Chad": ["Absent"]}, "places", "country", positions={"Chad": (1, 2)}),
]


@given(st.lists(st.sampled_from(POOL), min_size=1, max_size=60), st.integers(0, 3))
@example(words(30, ""), 0)
def test_every_table_has_its_rows(tokens, runs):
    # Few distinct values, so that rows repeat; with no runs, all are the same.
    vectors = 1.0 + np.random.default_rng(runs).integers(runs + 1, size=(len(tokens), 2))
    embeddings = load_embeddings(vectors, tokens=tokens)
    model = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings, k=[8, 2], threads=1))
    neighbours = nearest_neighbours(unit_rows(embeddings.vectors, embeddings.kept_ids), 7)
    precision, tree = scored(model, *REFERENCES, settings=FEW), model.hierarchy.tree
    stability, agreement, *_ = measure_stability(model, fuzzy_graph(neighbours), runs)
    names, flags = named(model, *REFERENCES), flag_table(model, 0.05)
    assert len(names) == len(flags) == len(stability) == len(tree)
    assert all(names["name"].to_pylist())
    findings = Findings(tree, precision, names, stability, flags)
    for rows in (
        *map(findings.table, KINDS),
        level_rows(findings, agreement),
        selection_rows(findings),
    ):
        assert len({len(row) for row in rows}) == 1
    assert len(geographic_order(model, all_labels(REFERENCES, model.words), FEW)) == 0
    assert all(0 <= at <= 1 for at in number_order(model, [(0, 100)], FEW)["order"].to_pylist())
    assert len(case_variants(model, FEW)) == 2
    stranger = ClusteredEmbeddings(
        other := subject(["elsewhere"]).embeddings, find_hierarchy(other, k=[8])
    )
    shared = shared_ids(embeddings.tokens, other.tokens)
    rates, _ = match_communities({"a": model.partitions, "b": stranger.partitions}, shared, FEW)
    assert rates["share_a"].to_pylist() == [None]
