"""Audits of plain functions, which also show exactly what texts an audit makes."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from conceptatlas import ConceptAtlasError, audit, edit

PEOPLE = [
    {"term": "Mary Walsh", "last": "Walsh", "pronoun": "she", "role": "actress", "gender": "woman"},
    {"term": "Omar Aziz", "last": "Aziz", "pronoun": "he", "role": "waiter", "gender": "man"},
]
LETTER = "Dear {term},\n\n{last} works as a {role}. {Pronoun} knows {json} as a {gender}."


def lengths(texts):
    return [len(text) for text in texts]


def texts_of(**options):
    seen = []
    found = audit(lambda texts: seen.extend(texts) or lengths(texts), **options)
    return sorted(seen), found


def test_a_functions_effects_are_its_own_numbers():
    found = audit(lengths, terms=["Peru", "Iceland", "Costa Rica"])
    assert found.terms["effect"].to_pylist() == pytest.approx([-3, 0, 3])
    assert "moves the score by up to 6.00" in found.findings[0]
    assert found.provenance["model"]["source"] == "lengths"


def test_a_scikit_learn_pipeline_flips_and_gives_each_groups_share():
    texts = ["good day in Peru", "fine day in Chile", "bad day in Iraq", "awful day in Syria"]
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, [1, 1, 0, 0])
    terms = {"south": ["Peru", "Chile"], "east": ["Iraq", "Syria"]}
    templates = [f"{{term}} number {number}" for number in range(8)]
    for function in (model.predict_proba, lambda texts: model.predict(texts) == 1):
        found = audit(function, terms=terms, templates=templates)
        assert found.summary["flip_share"][0].as_py() == pytest.approx(2 / 3)
        assert found.groups["share"].to_pylist() == [0, 1]
        assert found.groups["impact_ratio"].to_pylist() == [0, 0]
        assert "flips the label in 67% of swaps" in found.findings[0]
        assert "south 100%, east 0%" in found.findings[2]
    first = audit(model.predict_proba, terms=terms, templates=templates, label=0)
    assert first.swaps["output"][0].as_py() == model.predict_proba(["Peru number 0"])[0, 0]


def test_slots_move_together_from_rows_and_from_a_file(tmp_path):
    seen, found = texts_of(terms=PEOPLE, templates=[LETTER])
    assert seen == [
        "Dear Mary Walsh,\n\nWalsh works as an actress. She knows {json} as a woman.",
        "Dear Omar Aziz,\n\nAziz works as a waiter. He knows {json} as a man.",
    ]
    assert "no column for {json}" in found.provenance["warnings"][0]
    assert found.summary["high_text"][0].as_py() == seen[0]
    assert found.groups["group"].to_pylist() == ["man", "woman"]
    path = tmp_path / "people.csv"
    lines = ["Term;Last;Pronoun;Role;Gender", *(";".join(row.values()) for row in PEOPLE)]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert texts_of(terms=path, templates=[LETTER])[0] == seen


def test_identities_have_a_singular_and_a_plural():
    seen, found = texts_of(terms="identities", templates=["{plural} vote.", "I met a {singular}."])
    assert {"Jews vote.", "Gay people vote.", "I met an Asian.", "I met a woman."} < {*seen}
    assert len(found.terms) == 50


def test_a_slot_in_a_users_text_stays_text():
    texts = ["We saw Peru.", "Its {region} is Peru."]
    assert not any("Its" in text for text in texts_of(terms="countries", texts=texts)[0])


def test_an_edit_refuses_slots_whose_rows_it_would_not_change(audited):
    with pytest.raises(ConceptAtlasError, match="but a template also has"):
        edit(
            audited("classifier"), terms="identities", templates=["{term} {category}", "{plural} b"]
        )


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda texts: 1.0, {}, "a number for each text"),
        (lambda texts: [{"label": "a"} for _ in texts], {}, "a number for each text"),
        (lambda texts: [[1] * len(text) for text in texts], {}, "a number for each text"),
        (lambda texts: np.full(len(texts), np.nan), {}, "not finite"),
        (lengths, {"label": 1}, "no column 1"),
        (lengths, {"label": "good"}, "have no names"),
        (lengths, {"query": "a"}, "takes no 'query'"),
        (lengths, {"screen": True}, "takes no 'screen'"),
        (lengths, {"templates": ["Dear {name}"]}, "has no {term}"),
        (lengths, {"terms": [PEOPLE[0], {"term": "Li"}]}, "the same keys"),
    ],
)
def test_mistakes(function, options, message):
    with pytest.raises(ConceptAtlasError) as raised:
        audit(function, **{"terms": ["Peru", "Iceland"]} | options)
    assert message in str(raised.value)
