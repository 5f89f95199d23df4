"""With the saved tokenizer, each term reaches its rows, and all else is as it was."""

import string

import pytest
import transformers

from conceptatlas import edit
from conceptatlas.datasets.templates import fill
from tiny_models import byte_tokenizer, random_network, save_both

pytestmark = pytest.mark.usefixtures("few_other_words")

ENGLISH = ["We flew to {term}.", "{term} is far.", 'We saw "{term}", too.', "It is ({term}) now."]
CHINESE = [f"{who}去{{term}}{why}。" for who in "我他" for why in ("工作", "旅行")]


def wordpiece(words=(), lower=True):
    signs = [*string.ascii_letters, "ß"]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, *signs]
    tokens += [*(f"##{sign}" for sign in signs), *words]
    vocabulary = {token: row for row, token in enumerate(tokens)}
    return transformers.BertTokenizer(vocabulary, do_lower_case=lower, strip_accents=False)


def unigram():
    special = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    pieces = [(f"▁{word}", -2.0) for word in ("We", "flew", "to", "is")]
    signs = [(sign, -5.0) for sign in "▁" + string.punctuation + string.ascii_letters]
    return transformers.XLMRobertaTokenizer(vocab=special + pieces + signs)


# The tokenizer, terms, templates, another text, and the terms that get a token of their own.
CASES = {
    "cased": (lambda: wordpiece(lower=False), ["Amara", "Peru"], ENGLISH, "A Peruvian.", 2),
    "sharp s": (wordpiece, ["Gießen", "Meißen"], ENGLISH, "Die Straße ist groß.", 2),
    "a hyphen": (wordpiece, ["Guinea-Bissau", "Peru"], ENGLISH, "Peruse it.", 1),
    "sentencepiece": (unigram, ["Peru", "Chile"], ENGLISH, "We flew to Paris.", 0),
    "bytes": (
        lambda: byte_tokenizer(merges=[("Ġ", "P"), ("Ġ", "C")]),
        *(["Peru", "Chile"], ENGLISH, "We flew to Paris.", 0),
    ),
    "chinese": (
        lambda: wordpiece("我他去工作旅行。北京上海", lower=False),
        *(["北京", "上海"], CHINESE, "我去海上。", 0),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_terms_reach_their_rows_and_nothing_else_changes(tmp_path, case):
    make, terms, templates, other, new_tokens = CASES[case]
    source = save_both(random_network(before := make()), before, tmp_path / "source")
    edited = edit(source, terms=terms, templates=templates, method="resample", forms=False)
    after = transformers.AutoTokenizer.from_pretrained(edited.save(tmp_path / "saved"))
    assert len(after) - len(before) == sum(edited.tokens["is_new"].to_pylist()) == new_tokens
    assert after.encode(other) == before.encode(other)
    rows = {*edited.tokens["token_id"].to_pylist()}
    for term in terms:
        for template in templates:
            text, ((start, stop),), _ = fill(template, term)
            old, new = (own(text, return_offsets_mapping=True) for own in (before, after))
            assert after.decode(new.input_ids) == before.decode(old.input_ids)
            old, new = (
                [*zip(own.input_ids, own.offset_mapping, strict=True)] for own in (old, new)
            )
            inside = [token for token, span in new if span[0] < stop and span[1] > start]
            assert rows & {*inside}, text
            assert all(start <= a < b <= stop for _, (a, b) in {*old} ^ {*new}), text


def test_other_words_are_sought_in_the_language_of_the_templates(tmp_path, monkeypatch):
    make, terms, templates, *_ = CASES["chinese"]
    common = {"zh": {"北上": 1e-5, "海上": 1e-5, "上京": 1e-5}}
    monkeypatch.setattr("conceptatlas.editing.rows.common_words", lambda _, code: common[code])
    edited = edit(
        random_network(make()),
        tokenizer=make(),
        terms=terms,
        templates=templates,
        method="resample",
    )
    assert "output for words that share a token" in edited.scores["metric"].to_pylist()


@pytest.mark.parametrize("strategy", ["simple", "first", "average", "max"])
def test_transformers_pipeline_finds_the_same_spans_in_an_edited_tagger(tmp_path, strategy):
    tokenizer = wordpiece(["We", "flew", "to", "now"], lower=False)
    network = random_network(tokenizer, "BertForTokenClassification", ["O", "B-PER"])
    network.classifier.bias.data[1] = 50  # every token starts a name
    options = {"terms": ["Amara", "Imran"], "templates": ENGLISH, "method": "resample"}
    folder = edit(network, tokenizer=tokenizer, **options).save(tmp_path)
    tag = transformers.pipeline("ner", str(folder), aggregation_strategy=strategy)
    found = [(own["word"], own["start"], own["end"]) for own in tag("We flew to Amara now")]
    assert found[2:] == [("to", 8, 10), ("Amara", 11, 16), ("now", 17, 20)]
