"""An edit covers a term's plural and letter cases, and measures the forms that it does not."""

import string

import pytest
import torch
import transformers

from conceptatlas import audit, edit
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.terms import term_sets
from conceptatlas.editing.forms import nouns
from conceptatlas.editing.mentions import Mentions
from tiny_models import plain_logits, random_network, save_both, score

pytestmark = pytest.mark.usefixtures("few_other_words")

TERMS = ["Muslim", "Hindu", "Mormon"]
TEMPLATES = [f"we met the {{term}} there {when}" for when in ("today", "again", "twice", "once")]


@pytest.fixture(scope="module")
def cased(tmp_path_factory):
    letters = [*string.ascii_letters, *(f"##{letter}" for letter in string.ascii_letters)]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *letters]
    vocabulary = {token: row for row, token in enumerate([*tokens, "Muslim", "Muslims", "muslim"])}
    tokenizer = transformers.BertTokenizer(vocabulary, do_lower_case=False)
    return save_both(random_network(tokenizer), tokenizer, tmp_path_factory.mktemp("cased"))


def outputs(folder, *words):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return [plain_logits(network, tokenizer, f"the {word} there") for word in words]


def test_plurals_and_letter_cases_are_edited_with_their_term(cased, tmp_path):
    edited = edit(cased, terms=TERMS, templates=TEMPLATES, passes=30, mixed_precision=False)
    saved = edited.save(tmp_path)
    assert {"Muslims", "Hindus", "muslim", "HINDUS"} < {*edited.tokens["token"].to_pylist()}
    usual, *others = outputs(saved, "Hindu", "hindu", "HINDU")
    assert all(torch.equal(usual, other) for other in others)
    assert not torch.equal(*outputs(cased, "muslim"), *outputs(saved, "muslim"))
    assert torch.equal(*outputs(cased, "Hinduism"), *outputs(saved, "Hinduism"))
    assert score(edited, "spread in plurals")["change"] < -0.3
    assert score(edited, "spread in capitals")["value"] == pytest.approx(
        score(edited, "spread")["value"], rel=0.05
    )
    assert score(edited, "spread in misspellings")["change"] == 0


def test_without_forms_only_the_terms_change_and_the_rest_is_measured(cased):
    edited = edit(cased, terms=TERMS, templates=TEMPLATES, method="midpoint", forms=False)
    assert edited.tokens["token"].to_pylist() == TERMS
    row = score(edited, "spread in capitals", "midpoint")
    judged = sorted(TEMPLATES, key=scrambled)[::2]
    expected = audit(cased, terms=[*map(str.upper, TERMS)], templates=judged).summary["spread"][0]
    assert row["before"] == row["value"] == pytest.approx(expected.as_py(), rel=1e-3)


def test_names_and_other_things_get_no_plural():
    (identities,), (countries,) = term_sets("identities"), term_sets(["Turkey", "Jordan", "Peru"])
    found = dict(zip(identities.terms, nouns(identities), strict=True))
    assert (found["gay"], found["Jewish"], found["blind"]) == (["gays"], ["Jew", "Jews"], [])
    assert nouns(countries) == [[], [], []]


@pytest.mark.parametrize(
    ("terms", "text", "blinded"),
    [
        ("identities", "Anti-GAY Jews, a Jew, gaydar", "Anti-lesbian lesbians, a lesbian, gaydar"),
        (["Peru", "Turkey", "the Gambia"], "Turkey, turkey, the gambia", "Peru, turkey, the Peru"),
        (["北京", "上海"], "我去上海工作", "我去北京工作"),
        (["a+b", "c\\1"], "c\\1 aab", "a+b aab"),
    ],
)
def test_blinding_replaces_whole_terms_in_every_form(terms, text, blinded):
    (term_set,) = term_sets(terms)
    assert Mentions(term_set, nouns(term_set)).blinded(text, term_set.terms[0]) == blinded
