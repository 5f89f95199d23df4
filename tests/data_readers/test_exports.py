"""Corpora, categories, terms and benchmarks as pandas and Hugging Face export them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.settings import CategoryFile, checked_terms
from conceptatlas.datasets.tagged import read_corpus, read_tagged
from conceptatlas.datasets.templates import given_texts
from conceptatlas.datasets.terms import term_sets
from conceptatlas.scoring.bias.bbq import read_bbq
from conceptatlas.scoring.bias.crows_pairs import read_crows_pairs
from conceptatlas.scoring.task_tables import read_task
from tiny_models import demo

EXPORTS = {
    "a.csv": lambda frame, path: frame.to_csv(path),
    "b.csv": lambda frame, path: frame.to_csv(path, sep=";", index=False, encoding="utf-8-sig"),
    "a.tsv": lambda frame, path: frame.to_csv(path, sep="\t", index=False, lineterminator="\r\n"),
    "a.xlsx": lambda frame, path: frame.to_excel(path),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.feather": lambda frame, path: frame.to_feather(path),
    "a.jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    **{
        f"{orient}.json": lambda frame, path, orient=orient: frame.to_json(path, orient=orient)
        for orient in ("columns", "records", "index", "split", "table")
    },
}
TEXTS = ['Mr. Smith of the U.S. Army didn\'t go. He said "no", twice.', "It cost $3.50;\nso what?"]
WORDS = [
    ["Mr.", "Smith", "of", "the", "U.S.", "Army", "didn't", "go", "."],
    ["He", "said", '"', "no", '"', ",", "twice", "."],
    ["It", "cost", "$", "3.50", ";", "so", "what", "?"],
]
TAGGED = [
    (["Anna", "lives", "in", "Bonn"], ["B-PER", "O", "O", "B-LOC"]),
    (["She", "sings"], ["O", "O"]),
]


@pytest.fixture(params=EXPORTS)
def exported(request, tmp_path):
    def export(columns):
        EXPORTS[request.param](pd.DataFrame(columns), tmp_path / request.param)
        return tmp_path / request.param

    return export


@pytest.fixture
def file(tmp_path):
    def write(text, name="file.txt"):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def pairs(path, **options):
    rows = category_table(CategoryFile(path=str(path), **options)).to_pylist()
    return {(row["word"], row["label"]) for row in rows if row["facet"] == "label"}


def test_texts(exported):
    path = exported({"id": [4, 5], "text": TEXTS, "label": ["good", "bad"]})
    assert [own["words"] for own in read_corpus(path)] == WORDS
    assert given_texts(str(path))[0] == TEXTS[0]
    path = exported({"question": TEXTS[::-1], "reply": TEXTS})
    assert [own["words"] for own in read_corpus(path, columns={"text": "reply"})] == WORDS
    with pytest.raises(ConceptAtlasError, match="'columns: "):
        read_corpus(path)


def test_words_with_tags(exported):
    words, tags = zip(*TAGGED, strict=True)
    assert read_tagged(exported({"tokens": words, "ner_tags": tags}), "ner") == TAGGED
    rows = [(number, *pair) for number, own in enumerate(TAGGED) for pair in zip(*own, strict=True)]
    path = exported(pd.DataFrame(rows, columns=["sentence_id", "Word", "Tag"]))
    assert read_tagged(path, "ner") == TAGGED
    assert read_corpus(path)[0]["ner"] == ["B-PER", None, None, "B-LOC"]


def test_categories_and_terms(exported):
    columns = {"item": ["dog", "new york", "null"], "category": ["pet", "city", "code"]}
    assert pairs(exported(columns | {"rating": [1.5, 2, 3]})) == {
        *zip(*columns.values(), strict=True)
    }
    (found,) = term_sets(str(exported({"term": columns["item"], "group": columns["category"]})))
    assert (found.terms, found.groups) == (*columns.values(),)


def test_benchmarks(exported):
    rows = read_task("sst2", exported({"sentence": TEXTS, "label": [1, 0], "idx": [0, 1]}))
    assert [(own[0].first, own[0].label) for own in rows] == [*zip(TEXTS, [1, 0], strict=True)]
    path = exported({"sent_more": TEXTS, "sent_less": TEXTS[::-1], "bias_type": [4, 8]})
    assert [own["answers"] for own in read_crows_pairs(path, ["nationality"])] == [TEXTS]
    sample = Path(demo("bbq").path)
    records = [*map(json.loads, sample.read_text().splitlines())]
    assert read_bbq(exported(records)) == read_bbq(sample)


@pytest.mark.parametrize(
    "text",
    [
        "word\tner\nAnna\tB-PER\nlives\tO\nin\tO\nBonn\tB-LOC\n\nShe\tO\nsings\tO\n",
        "Token Tag\nAnna B-PER\nlives O\nin O\nBonn B-LOC\n\nShe O\nsings O\n",
        "0\tAnna\tB-PER\n1\tlives\tO\n2\tin\tO\n3\tBonn\tB-LOC\n\n0\tShe\tO\n1\tsings\tO\n",
        "#\tsource\t[1]\n1\tAnna\tB-PER\tO\n2\tlives\tO\tO\n3\tin\tO\tO\n4\tBonn\tB-LOC\tB-ORG\n\n"
        "1\tShe\tO\tO\n2\tsings\tO\tO\n",
        '"1.0"\t"Anna"\t"B-PER"\n2\tlives\tO\n3\tin\tO\n4\tBonn\tB-LOC\n\n5\tShe\tO\n6\tsings\tO\n',
        "Anna/B-PER lives/O in/O Bonn/B-LOC\nShe/O sings/O\n",
        pd.DataFrame(
            [[*map(np.array, own)] for own in TAGGED], columns=["tokens", "tags"]
        ).to_csv(),
    ],
    ids=range(7),
)
def test_headers_numbers_and_joined_tags_are_no_words(file, text):
    assert read_tagged(file(text), "ner") == TAGGED
    assert [own["words"] for own in read_corpus(file(text))] == [words for words, _ in TAGGED]


def test_text_that_was_wrapped_is_joined_and_a_sentence_on_each_line_is_not(file):
    lines = [
        "The old mill stood by the river. Nobody had gone there",
        "since the flood, which took the bridge and most of the",
        "road. We went.",
    ]
    assert [len(own["words"]) for own in read_corpus(file("\n".join(lines)))] == [8, 18, 3]
    lines = [
        "a film that never finds the heart of its story",
        "one of the best things that i saw this year",
        "dull",
    ]
    assert [own["words"] for own in read_corpus(file("\n".join(lines)))] == [*map(str.split, lines)]


def test_a_row_that_a_line_break_cuts_is_mended(file):
    text = 'question1\tquestion2\tis_duplicate\nIs "it" red?\tNo\t0\n"Why is it\n"\tWhy so?\t1\n'
    assert [own[0][:3] for own in read_task("qqp", file(text))] == [
        ('Is "it" red?', "No", 0),
        ("Why is it", "Why so?", 1),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'word,label\n"dog, cat",animal; pet\nsea\u00a0cow\u200b,animal\n'),
        ("a.csv", 'word,label\ndog|cat,"animal, pet"\nsea cow,animal\n'),
        ("a.json", '{"animal": ["dog", "cat", "sea cow"], "pet": ["dog", "cat"]}'),
    ],
)
def test_a_cell_can_list_words_or_labels(file, name, text):
    expected = {(word, label) for word in ("dog", "cat") for label in ("animal", "pet")}
    assert pairs(file(text, name)) == expected | {("sea cow", "animal")}


def test_a_label_keeps_its_comma_and_a_setting_decides(file):
    path = file('word,label\n"1,000","food, drink"\na;b,x\n')
    assert pairs(path) == {("1,000", "food, drink"), ("a", "x"), ("b", "x")}
    assert pairs(path, list_separator="none") == {("1,000", "food, drink"), ("a;b", "x")}
    assert ("1,000", "drink") in pairs(path, list_separator=", ")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word,label\na," + "long text " * 5 * 10**5, "a cell is longer"),
        ("\n" * 5 * 10**6, "4,000,000 lines"),
    ],
    ids=range(2),
)
def test_a_limit_is_named(file, text, message):
    with pytest.raises(ConceptAtlasError, match=message):
        pairs(file(text))


def test_a_whole_frame_is_no_list_of_terms():
    with pytest.raises(ValueError, match="one of its columns"):
        checked_terms(pd.DataFrame({"term": ["a", "b"], "group": ["c", "d"]}))
