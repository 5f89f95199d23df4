import pytest

from conceptatlas.evaluation.numerals import read_numeral
from conceptatlas.evaluation.unmatched import unmatched_rows
from subjects import reference, subject

CASED = ["▁will", "▁Will", "WILL", "▁McDonald", "▁Zurich", "▁año", "▁ano", "berry", "▁Straße"]
UNCASED = ["▁will", "will", "▁mcdonald", "▁zurich", "<0x41>"]


@pytest.mark.parametrize(
    ("tokens", "arguments", "expected"),
    [
        (CASED, ("Will", "capitals"), ["▁Will", "WILL"]),
        (CASED, ("will", "capitals"), ["▁will", "▁Will", "WILL"]),
        (CASED, ("Will", "ignore", False), ["▁will", "▁Will"]),
        (CASED, ("Will", "exact"), ["▁Will"]),
        (CASED, ("Mcdonald", "capitals"), ["▁McDonald"]),
        (CASED, ("Zürich", "exact"), ["▁Zurich"]),
        (CASED, ("año",), ["▁año"]),
        (CASED, ("STRASSE",), ["▁Straße"]),
        (UNCASED, ("Will", "capitals"), ["▁will", "will"]),
        (UNCASED, ("Zürich", "exact"), ["▁zurich"]),
    ],
)
def test_a_word_finds_its_tokens(tokens, arguments, expected):
    assert [tokens[row] for row in subject(tokens).words.spelling(*arguments)] == expected


def test_words_without_a_token_are_listed_with_the_reason():
    model = subject([*CASED, "▁gone"], restrict_to=subject(CASED).embeddings)
    listed = {"x": ["will", "berry", "zurich", "ice cream", "gone"]}
    _, *rows = unmatched_rows([reference(listed, case="exact", pieces=False)], model)
    assert {word: reason for _, word, _, reason in rows} == {
        "berry": "only a piece of a word",
        "gone": "set aside: restricted",
        "ice cream": "not a single token",
        "zurich": "only in another letter case",
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1984", ("year", 1984)),
        ("0", ("integer", 0)),
        ("3000", ("integer", 3000)),
        ("100,000", ("large", 100000)),
        ("2.50", ("decimal", 2.5)),
        ("$1,500", ("money", 1500)),
        ("5€", ("money", 5)),
        ("4.5%", ("percentage", 4.5)),
        ("3/4", ("fraction", 0.75)),
        ("/8", ("fraction", 0.125)),
        ("3:30", ("time", 3.5)),
        ("2:1", ("ratio", 2)),
        ("21st", ("ordinal", 21)),
        *((text, None) for text in ("007", "1,00", "1984,", "1/0", "nan", "٣", "²", "9" * 400)),
    ],
)
def test_numbers_are_recognised(text, expected):
    assert read_numeral(text) == expected
