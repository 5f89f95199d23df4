import datetime
import gzip
import re

import openpyxl
import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets import categories
from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.settings import CategoryFile

PAIRS = [
    ("apple", "fruit"),
    ("NA", "code"),
    ("café", "food and drink"),
    ("null", "code"),
    ("007", "code"),
    ("pear", "fruit"),
    ("true", "code"),
    ("1990", "code"),
]


def lines(separator=",", header=("word", "label"), end="\n"):
    return "".join(separator.join(row) + end for row in [*([header] if header else []), *PAIRS])


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = category_table(CategoryFile(path=str(path), **options)).to_pylist()
    return {(row["word"], row["label"]) for row in rows if row["facet"] == "label"}


def workbook(path, **pages):
    book = openpyxl.Workbook()
    for title, rows in pages.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(path)
    return path


SAVED_FORMS = {
    "plain": lines(),
    "tabs": lines("\t"),
    "semicolons": lines(";"),
    "bars": lines("|"),
    "padded": lines(" , "),
    "no header": lines(header=None),
    "other headings": lines(header=("Term ", "CATEGORY")),
    "crlf and bom": "\ufeff" + lines(end="\r\n"),
    "cr": lines(end="\r"),
    "gzip": gzip.compress(lines().encode()),
    "separator hint": "sep=;\r\n" + lines(";"),
    "title": "My words\n\n" + lines(),
    "title with the separator": "Words, version 2\n" + lines(),
    "title and no header": "My words\n" + lines(header=None),
    "empty rows": lines(end="\n,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in lines().splitlines()),
    "quoted": "".join(f'"{word}","{label}"\n' for word, label in [("word", "label"), *PAIRS]),
    "swapped": "label,word\n" + "".join(f"{label},{word}\n" for word, label in PAIRS),
    "index and notes": ",word,note,label\n" + "".join(f"1,{a},x,{b}\n" for a, b in PAIRS),
    "joined files": lines() + "\ufeff" + lines(),
    "decomposed accents": lines().replace("é", "e\u0301"),
    "label case": lines() + "apple,Fruit\n",
    "total": lines() + "Total,8\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, form):
    assert read(tmp_path / "list.csv", SAVED_FORMS[form]) == set(PAIRS)


def test_a_workbooks_numbers_and_truth_values_are_words_again(tmp_path):
    typed = {"1990": 1990.0, "true": True}
    rows = [["My words"], [], ["Word", "Label"], *([typed.get(a, a), b] for a, b in PAIRS)]
    assert read(workbook(tmp_path / "list.xlsx", words=rows)) == set(PAIRS)


def test_a_workbook_with_several_sheets_needs_a_choice(tmp_path):
    path = workbook(tmp_path / "list.xlsx", notes=[["hello"]], words=PAIRS)
    with pytest.raises(ConceptAtlasError, match="has the sheets 'notes', 'words'"):
        read(path)
    assert read(path, sheet="words") == set(PAIRS)


def test_a_cell_that_became_a_date_is_refused(tmp_path):
    path = workbook(tmp_path / "list.xlsx", words=[*PAIRS, [datetime.date(2020, 1, 2), "code"]])
    with pytest.raises(ConceptAtlasError, match=r"line 9: .* into a date"):
        read(path)


def test_columns_can_be_named_and_a_word_can_have_several_labels(tmp_path):
    content = "Tier;Art;Ort\nAal;Fisch;Fluss\nAal;Speise;Fluss\n"
    found = read(tmp_path / "list.csv", content, word_column="tier", label_column="Art")
    assert found == {("Aal", "Fisch"), ("Aal", "Speise")}


def test_a_word_that_looks_like_a_heading_is_data(tmp_path):
    content = "idea,concept\nterm,concept\nnotion,concept\n"
    assert len(read(tmp_path / "list.csv", content)) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no line with both a word and a label"),
        ("apple\npear\n", "no line with both a word and a label"),
        ("word,label\n", "has 0 labels"),
        (lines(header=("animal", "kind")), "line 1: 'animal', 'kind' could be a header"),
        ("fruit,apple\nfruit,pear\n", "columns may be swapped"),
        ("fruit,tool,colour\napple,saw,red\n", "no columns of words and labels were found"),
        ("word,label,category\napple,fruit,food\n", "Choose two with word_column"),
        (lines() + "plum,\nfig,fruit\n", "line 10 has no label"),
        (lines() + ",fruit\n", "line 10 has no word"),
        (lines() + "plum,fruit,tree\n", "line 10 has more cells"),
        (lines() + '"plum,fruit\nfig,fruit\n', "line 10: a quote is not closed"),
        (lines() + '"plum,fruit\nfig",fruit\n', "line 10: the word runs over several lines"),
        (lines().encode() + b"na\xefve,code\n", "line 10: this is not UTF-8"),
        (lines().encode("utf-16-le"), "this is not UTF-8"),
        (lines("\t").encode("utf-16"), "line 1: this is not UTF-8"),
        (lines().encode("cp1252"), "this is not UTF-8"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "Save it as .xlsx"),
        (b"PK\x03\x04 cut short", "Save it as .xlsx"),
    ],
)
def test_an_unclear_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(ConceptAtlasError, match=re.escape(message)):
        read(tmp_path / "list.csv", content)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [(categories, "MAX_BYTES", "more than 2 bytes"), (categories, "MAX_LABELS", "from 1 to 2")],
)
def test_limits_are_enforced(tmp_path, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(ConceptAtlasError, match=message):
        read(tmp_path / "list.csv", lines())
