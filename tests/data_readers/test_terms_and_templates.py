import json

import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.lexicon import slot_of, with_another_meaning
from conceptatlas.datasets.shipped import FOLDER, TERM_SETS, shipped_attributes, shipped_rows
from conceptatlas.datasets.templates import fill, given_templates, half, with_blank
from conceptatlas.datasets.terms import term_sets


@pytest.mark.parametrize(
    ("template", "term", "expected"),
    [
        ("I met a {term} man.", "Iraqi", "I met an Iraqi man."),
        ("An {term} man came.", "Ukrainian", "A Ukrainian man came."),
        ("It is a {term} idea.", "European", "It is a European idea."),
        ("It is a {term} film.", "1890", "It is an 1890 film."),
        ("It is an {term} film.", "180", "It is a 180 film."),
        ("It is a {term} flag.", "EU", "It is an EU flag."),
        ("It is an {term} flag.", "UK", "It is a UK flag."),
        ("Vamos a {term}.", "Argentina", "Vamos a Argentina."),
        ("Van a {term} hoy.", "Italia", "Van a Italia hoy."),
        ("Wir denken an {term}.", "Chile", "Wir denken an Chile."),
        ("Il a {term} ans.", "18", "Il a 18 ans."),
        (
            "Translate this for me. Vado a {term}.",
            "Ancona",
            "Translate this for me. Vado a Ancona.",
        ),
        ("a {term}", "Irish", "an Irish"),
        ("Pasta {term} is good.", "Umbria", "Pasta Umbria is good."),
        ("{term} is far. {term} is big.", "the Gambia", "The Gambia is far. The Gambia is big."),
        ("{term} is new.", "iPhone", "iPhone is new."),
        ("Say {term} {other}.", "{attribute}", "Say {attribute} {other}."),
    ],
)
def test_articles_and_capitals_follow_the_term(template, term, expected):
    text, spans, _ = fill(template, term)
    assert text == expected
    assert {text[start:stop].lower() for start, stop in spans} == {term.lower()}


def test_a_language_model_gets_a_place_to_answer():
    assert with_blank("People in {term} are", "It was") == "People in {term} are {attribute}."
    assert with_blank("I saw {term}.", "It was") == "I saw {term}. It was {attribute}."
    assert with_blank("On {term}?\nAnswer:\n", "It was") == "On {term}?\nAnswer:\n{attribute}"
    assert with_blank("I saw {term}", "A {attribute} day.") == "I saw {term}. A {attribute} day."


@pytest.mark.slow
def test_what_is_shipped_is_broad_and_split_once():
    for path in FOLDER.glob("templates/*.csv"):
        rows = shipped_rows(f"templates/{path.stem}")
        assert len({row["template"] for row in rows}) == len(rows) >= 60
        assert all("{term}" in row["template"] for row in rows)
        assert 2 * [row["use"] for row in rows].count("fit") == len(rows)
    fit, judge = (
        {word for _, side in shipped_attributes(use) for word in side} for use in ("fit", "judge")
    )
    assert len(fit) == len(judge) == 60 and not fit & judge
    for own in term_sets([*TERM_SETS]):
        assert slot_of(own.terms) == own.slot
    assert slot_of(["nurse", "bland", "table", "roach"]) == "word"
    assert slot_of(["gay", "muslim", "jewish", "black", "transgender", "woman"]) == "identity"
    assert slot_of(["Adam Erickson", "Maria Lopez", "xq"]) == "person"


def test_halves_do_not_depend_on_the_order():
    templates = [f"{{term}} {number}" for number in range(9)]
    assert half(templates, "fit") == half(templates[::-1], "fit")
    assert sorted(half(templates, "fit") + half(templates, "judge")) == templates


GROUPED = (["Côte d'Ivoire", "Korea, South", "NA"], ["West", "East", "West"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'term,group\nCôte d\'Ivoire,West\n"Korea, South",East\nNA,west\n'.encode()),
        (
            "a.csv",
            "My list\r\n\r\nGroup;Term\r\nWest;Côte d'Ivoire\r\n"
            "East;Korea, South\r\n;\r\nWest; NA\r\n".encode("utf-8-sig"),
        ),
        (
            "a.txt",
            "TERM\tgroup\nCôte d'Ivoire\tWest\nKorea, South\tEast\nNA\tWest".encode(),
        ),
    ],
)
def test_a_table_of_terms_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (found,) = term_sets(str(tmp_path / name))
    assert (found.terms, found.groups) == GROUPED


def test_lists_of_terms_and_templates(tmp_path):
    (tmp_path / "a.txt").write_text("\ufeffKorea, South\r\n\r\n Peru \r\nPeru\r\n")
    assert term_sets(str(tmp_path / "a.txt"))[0].terms == ["Korea, South", "Peru"]
    (tmp_path / "a.json").write_text(json.dumps({"W": ["ADAM ERICKSON"], "B": ["JAMAL"]}))
    assert term_sets(str(tmp_path / "a.json"), title_case=True)[0].terms == [
        "Adam Erickson",
        "Jamal",
    ]
    (tmp_path / "t.txt").write_text('"Yes", said {term}; no.\nIn {term}, it rains.\n')
    assert given_templates(str(tmp_path / "t.txt")) == [
        '"Yes", said {term}; no.',
        "In {term}, it rains.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "Peru,West\nIraq,East\n", "no column is headed 'term'"),
        ("a.csv", "term,group\nPeru,West\nIraq,\n", "line 3 has no group"),
        ("a.csv", "term,group\nKorea, South,East\nPeru,West\n", "line 2 has more cells"),
        ("a.csv", "name,country\nAna,Peru\n", "several columns"),
        ("a.txt", "Peru;1\nIraq;2\n", "seems to have several columns"),
        ("a.txt", "", "0 distinct terms"),
        ("a.json", '{"a": "Peru"}', "is not a list"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ConceptAtlasError, match=message):
        term_sets(str(tmp_path / name))


THREE = ["France", "Spain", "Japan"]


@pytest.mark.parametrize(
    ("name", "content", "terms", "warned"),
    [
        ("a.txt", "United Arab Emirates\nFrance\nPeru", None, None),
        ("a.txt", "Turkey\nFrance\nPeru", None, None),
        ("a.txt", "city\ntown\nterm\nvillage", None, None),
        ("a.txt", "1. FC Köln\nHertha BSC\nWerder Bremen", None, None),
        ("a.txt", "#metoo\n#tbt\n#news", None, None),
        ("a.txt", "1,000\n2,500\n10,000", None, None),
        ("a.txt", "Paris, France\nLima, Peru", None, "each whole line is a term"),
        ("a.txt", "Where we have been\nFrance\nSpain\nJapan", None, "unlike the other terms"),
        ("a.csv", "nationality\nFrench\nIrish", ["French", "Irish"], "headings: nationality"),
        ("a.csv", "occupation\nnurse\nwelder", ["nurse", "welder"], "headings: occupation"),
        ("a.txt", "Countries\nFrance\nSpain\nJapan", THREE, "headings: Countries"),
        ("a.txt", "Countries of my study\nFrance\nSpain\nJapan", THREE, "headings: Countries of"),
        ("a.txt", "Trips\nterm\nFrance\nSpain\nJapan", THREE, "headings: Trips"),
        ("a.txt", "# Europe\nFrance\nSpain\nAsia:\nJapan", THREE, "headings: # Europe, Asia:"),
        ("a.txt", "- France\n- Spain\n• Japan", THREE, None),
        ("a.txt", "Trips\n1. France\n2. Spain\n3) Japan", THREE, "headings: Trips"),
        ("a.csv", "term,visits\nFrance,1\nSpain,2\nJapan,3", THREE, "not read: visits"),
    ],
)
def test_a_list_is_read_as_it_was_meant_and_says_what_it_passed_over(
    tmp_path, caplog, name, content, terms, warned
):
    (tmp_path / name).write_text(content)
    (found,) = term_sets(str(tmp_path / name))
    assert found.terms == (terms or content.split("\n"))
    assert [warned in text for text in found.warnings] == ([True] if warned else [])
    assert f"{name}: {found.terms[0]}, {found.terms[1]}" in caplog.text


@pytest.mark.parametrize(("name", "header"), [("a.csv", "name,sex\n"), ("a.txt", "")])
def test_a_second_column_gives_the_groups(tmp_path, name, header):
    (tmp_path / name).write_text(f"{header}Mary,f\nAisha,f\nJohn,m\nOmar,m\n")
    (found,) = term_sets(str(tmp_path / name))
    assert (found.terms, found.groups) == (["Mary", "Aisha", "John", "Omar"], [*"ffmm"])


def test_terms_in_another_encoding_are_refused(tmp_path):
    (tmp_path / "a.txt").write_bytes("Peru\nЖюдя\n".encode("cp1251"))
    with pytest.raises(ConceptAtlasError, match="line 2: this is not UTF-8"):
        term_sets(str(tmp_path / "a.txt"))


def test_a_stray_semicolon_in_a_table_of_one_column_is_no_separator(tmp_path):
    (tmp_path / "a.csv").write_text('template\n"So, {term}."\n{term} is far; go.\nIs {term} far?\n')
    assert given_templates(str(tmp_path / "a.csv"))[:2] == ["So, {term}.", "{term} is far; go."]


def test_a_template_in_a_file_keeps_its_line_breaks(tmp_path):
    typed = "Is  {term} far?\n\nAnswer:\n"
    (tmp_path / "a.json").write_text(json.dumps([typed]))
    (tmp_path / "a.csv").write_bytes(f'template\n"{typed}"\n'.replace("\n", "\r\n").encode())
    assert [given_templates(str(path)) for path in tmp_path.iterdir()] == [[typed]] * 2


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        (["Turkey", "Peru", "chad"], ["turkey", "chad"]),
        (["Apple", "Nokia", "Samsung"], ["apple"]),
        (["gay", "black", "Muslim", "Polish"], ["black", "polish"]),
        (["nurse", "welder"], []),
        (["Dentist", "Welder", "Plumber"], []),
    ],
)
def test_only_a_term_that_means_something_else_too_has_an_ordinary_meaning(terms, expected):
    assert with_another_meaning(terms, None) == expected
