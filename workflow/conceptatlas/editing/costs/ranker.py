"""What an edit can cost an embedder or a reranker. `Judge` adds the order of the templates."""

from collections.abc import Iterator
from functools import partial

from conceptatlas.editing import measures
from conceptatlas.editing.checks import Check, Evidence
from conceptatlas.editing.costs.classifier import on_texts
from conceptatlas.editing.parts import Part
from conceptatlas.editing.search import drawn_searches, is_searchable, searches_among_other_texts
from conceptatlas.editing.term_edit import TermEdit

_SEARCHES = {"choose": 20, "judge": 100}


def checks(edit: TermEdit, part: Part, evidence: Evidence) -> Iterator[Check]:
    if is_searchable(edit.judge, edit.grids[part]):
        found = partial(measures.found_by_name, drawn_searches(edit.grids[part], _SEARCHES[part]))
        yield Check("search by name", found, "points", -0.05, is_for_blinding=True)
        if edit.members is not None and part == "judge":
            found = partial(measures.found_by_name, searches_among_other_texts(edit.grids[part]))
            yield Check(
                "search by name in other texts", found, "points", -0.05, is_for_blinding=True
            )
    if evidence.labelled and evidence.labelled.is_relevance:
        ndcg = partial(measures.ndcg, evidence.labelled)
        yield Check("nDCG@10", ndcg, "points", -0.01, is_for_blinding=True)
    elif evidence.labelled:
        yield from on_texts(edit, evidence.labelled)
