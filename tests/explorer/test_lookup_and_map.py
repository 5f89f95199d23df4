"""What someone types or draws selects what they meant, and stays as they go on."""

from types import SimpleNamespace

import numpy as np
import pytest

from browser import Report, module
from conceptatlas.explorer.model_data import home_depths


@pytest.fixture(scope="module")
def report(browser, whole_study):
    opened = Report(browser, whole_study / "results/report", 420)
    opened.open()
    yield opened
    assert opened.complaints == []


@pytest.mark.parametrize(
    ("query", "expected"),
    [("teh", ["the", "ten"]), ("wich", ["which"]), ("##ingg", ["##ing", "ing"]), ("the", [])],
)
def test_a_slip_of_the_fingers_offers_the_word(report, query, expected):
    tokens = ["#", "###", "the", "ten", "ing", "##ing", "which", "##wich", "sandwich"]
    script = f"""([tokens, query]) => {module("lookup")}.then(({{ Lookup, tokenMatches }}) => {{
        const texts = tokens.map((token) => token.replace(/^##(?=\\w)/, ""));
        const starts = tokens.map((token, row) => Number(token === texts[row]));
        const lookup = new Lookup({{ texts, starts, aside: [] }});
        const near = tokenMatches({{ lookup }}, query).find(({{ title }}) => /nearly/.test(title));
        return near?.entries.map((row) => tokens[row]) ?? [];
    }})"""
    assert report.page.evaluate(script, [tokens, query]) == expected


def test_a_comma_parts_words_but_not_a_numbers_thousands(report):
    page = report.go(view="model", model="tiny")
    page.get_by_text("Paste a list of words").click()
    page.get_by_label("Words, one on each line").fill("paris,london,1984,1985, 10,000")
    page.get_by_role("button", name="Show them").click()
    assert report.state()["words"].split("\n") == ["paris", "london", "1984", "1985", "10,000"]


def test_escape_leaves_the_lasso_and_its_words_follow_to_another_model(report):
    page = report.go(view="model", model="other", lasso="0*0_0*65535_30000*65535_30000*0")
    lasso = page.get_by_role("button", name="Lasso")
    lasso.click()
    report.press("Escape")
    assert lasso.get_attribute("aria-pressed") == "false"
    caught = {row["text"] for row in report.records("other selection as CSV")}
    page.get_by_label("Model").select_option("tiny")
    page.wait_for_url("**model=tiny**")
    report.settled()
    assert caught and {row["text"] for row in report.records("tiny selection as CSV")} == caught


def test_a_selection_hides_no_suspect_on_the_map(report):
    tinted = """(canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.some((red, at) => at % 4 === 0 && red - data[at + 2] > 80);
    }"""
    page = report.go(view="model", model="tiny", colour="health", words="river", at="0.5,0.5,1")
    assert page.locator("canvas").evaluate(tinted)
    assert "outside the selection are paler" in page.inner_text(".legend")


def test_a_token_opens_in_a_community_that_keeps_it():
    partitions = SimpleNamespace(
        levels=np.array([[0, 0, 0, 0], [1, 1, 1, 1], [2, 2, 2, 3]]),
        sizes=np.array([5000, 200, 30, 1]),
    )
    core = np.array([[1, 1, 1, 1], [1, 0, 0, 0], [1, 1, 0, 1]], bool)
    assert home_depths(partitions, core).tolist() == [1, 2, 1, 1]


def test_another_layer_closes_the_open_concept(report):
    page = report.go(view="layers", layer="1", concept="0")
    page.locator("select[name=Layer]").select_option("0")
    assert report.state() == {"view": "layers", "layer": "0"}


def test_a_page_that_ignores_capitals_finds_each_spelling_in_the_other_model(report):
    script = f"""async () => {{
        const {{ Lookup }} = await {module("lookup")};
        const {{ counterparts }} = await {module("pair_view")};
        const models = [["bank", "river"], ["Bank", "bank", "Rhine"]].map((texts) => {{
            const model = {{ texts, starts: texts.map(() => 1) }};
            return {{ ...model, lookup: new Lookup(model) }};
        }});
        const pair = (isCaseless) => ({{ twins: [1, -1], isCaseless }});
        return [true, false].map((isCaseless) =>
            [0, 1, 2].map((row) => counterparts(models, pair(isCaseless), 1, row).includes(0)),
        );
    }}"""
    assert report.page.evaluate(script) == [[True, True, False], [False, True, False]]


def test_the_overviews_concepts_fit_a_phone(report):
    row = {"name": "places in Northern America: minnesota, seattle, cincinnati", "size": 1274}
    row |= {"precision": 0.84, "shown_base_rate": "0.04%", "stability": 0.9, "community": "0_0"}
    script = f"""(row) => {module("loading")}.then(async ({{ loadData }}) => {{
        (await loadData("index")).models[0].headlines = [row];
    }})"""
    report.go(view="provenance").evaluate(script, row)
    table = report.go(view="overview").locator("[data-name='headline findings'] .scrolls")
    assert "0.04% of all" in table.inner_text()
    assert table.evaluate("(table) => table.scrollWidth <= table.clientWidth")
