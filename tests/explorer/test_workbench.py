"""Finding, selecting and taking away, at three widths, and the explorer inside a notebook."""

import re
import shutil
from base64 import b64encode

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect
from pypdf import PdfReader

import conceptatlas as ca
from browser import Report
from conceptatlas.io.tables import read_table
from conceptatlas.pipeline.config import Plan

MODEL = "view=model&model=tiny"


@pytest.fixture
def report(browser, whole_study, request):
    opened = Report(browser, whole_study / "results/report", getattr(request, "param", 1280))
    yield opened
    assert opened.complaints == []
    opened.page.close()


def matches(report, query):
    report.page.get_by_role("combobox", name="Find").fill(query)
    return report.page.inner_text("#matches")


def test_the_overview_goes_from_finding_to_proof(report, whole_study):
    page = report.open()
    assert page.locator("h2").all_inner_texts()[:4] == [
        "1. Find",
        "2. Audit",
        "3. Edit",
        "4. Prove",
    ]
    loss = ca.open_results(whole_study).tasks("tiny", "loss").to_pandas()
    merged = loss.query("arm == 'midpoint' and tied_output == 'follow'").loss.iloc[-1]
    assert f"to {merged:.2f}, and with random groups" in page.inner_text("main")
    assert "without pooled terms" in page.inner_text("[data-name=ranking]")


@pytest.mark.parametrize(
    "report",
    [390, *(pytest.param(width, marks=pytest.mark.slow) for width in (800, 1280))],
    indirect=True,
)
def test_every_view_fits_the_window(report):
    page = report.open()
    width = page.viewport_size["width"]
    assert page.locator("header").bounding_box()["height"] < 70
    for tab in page.locator("nav a").all_inner_texts():
        page.get_by_role("link", name=tab, exact=True).first.click()
        assert report.settled().get_by_role("alert").count() == 0
        text = page.inner_text("main")
        assert not re.search(r"undefined|NaN|\[object|bbq_reworded", text), tab
        assert page.evaluate("document.querySelector('main').scrollWidth") <= width, tab
    report.open(MODEL)
    report.press("/", *"river", "Enter")
    expect(page.locator("#community h2").first).to_be_in_viewport()
    assert page.evaluate("document.activeElement.ariaLabel") == "Details"


def test_a_search_explains_what_it_cannot_find(report):
    report.open(MODEL)
    assert "Spelt nearly so" in matches(report, "rivre") and "river" in matches(report, "rivre")
    assert "river" in matches(report, "RÍVER")
    assert matches(report, "river bank") == "“river bank” is no single token here."
    assert "set aside as special" in matches(report, "[CLS]")
    assert "path 0_1" in matches(report, "0_1")
    assert re.search(r"\d+ more…", matches(report, "e"))


def test_members_are_in_the_order_of_the_python_function(report, whole_study):
    found = ca.community(ca.open_results(whole_study).evaluation("tiny"), "river", k=8)
    report.open(f"{MODEL}&community={found.path}")
    _, *rows = report.download("members as CSV")
    assert [int(row[0]) for row in rows] == found.members["token_id"].to_pylist()
    assert [row[-1] == "true" for row in rows] == found.members["core"].to_pylist()


def test_pasted_words_become_lines_that_any_config_takes(report, whole_study, monkeypatch):
    page = report.open(MODEL)
    page.get_by_text("Paste a list of words").click()
    page.get_by_label("Words, one on each line").fill("River, bank\nriver bank")
    page.get_by_role("button", name="Show them").click()
    assert "2 tokens selected" in report.settled().inner_text("#selection")
    assert report.download("no single token")[1] == ["river bank", ""]
    assert "River as river" in page.inner_text("#selection")
    monkeypatch.chdir(whole_study)
    config = (whole_study / "config.yaml").read_text()
    for stage in ("audit", "edit", "debias"):
        page.get_by_label("Add to the end").select_option(stage)
        config += page.inner_text("#selection pre")
    plan = Plan(yaml.safe_load(config))
    assert [*plan.audits.values()][-1].terms == [*plan.edits.values()][1].terms == ["river", "bank"]
    assert [*plan.debias.experiments.values()][1].groups[0].add == ("river", "bank")
    page.get_by_label("Model").select_option("other")
    assert report.state()["words"].startswith("River")


def test_a_lasso_takes_the_tokens_inside_it_with_their_column(report, whole_study):
    page = report.open(f"{MODEL}&colour=length")
    box = page.locator("canvas").bounding_box()
    page.get_by_role("button", name="Lasso").click()
    corners = [(0.02, 0.02), (0.5, 0.02), (0.5, 0.98), (0.02, 0.98)]
    for turn, (x, y) in enumerate(corners):
        page.mouse.move(box["x"] + x * box["width"], box["y"] + y * box["height"], steps=4)
        if not turn:
            page.mouse.down()
    page.mouse.up()
    report.settled()
    header, *rows = report.download("tiny selection as CSV")
    ids, layout = (
        [int(row[0]) for row in rows],
        read_table(whole_study / "results/models/tiny/map.parquet"),
    )
    points = layout.to_pandas().set_index("token_id").x
    assert 0 < len(ids) < len(points) and points[ids].max() < points.drop(ids).min() + 0.02
    lengths = np.linalg.norm(ca.open_results(whole_study).embeddings("tiny").vectors[ids], axis=1)
    assert header[-1] == "row length"
    assert [float(row[-1]) for row in rows] == pytest.approx(lengths, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["tiny", "other"])
def test_each_column_colours_the_map(report, model):
    page, pictures = report.open(f"view=model&model={model}"), set()
    choice = page.get_by_label("Colour by")
    for title in choice.locator("option").all_inner_texts():
        choice.select_option(label=title)
        assert report.settled().get_by_role("alert").count() == 0
        pictures.add(page.inner_text(".legend"))
    assert len(pictures) >= 6


def test_the_reader_keeps_their_place(report):
    page = report.open(f"{MODEL}&level=4")
    report.search("river")
    assert report.state()["level"] == "4" and page.title().startswith("river")
    page.click("#theme")
    theme = page.evaluate("document.documentElement.dataset.theme")
    page.reload()
    assert report.settled().evaluate("document.documentElement.dataset.theme") == theme == "dark"


@pytest.mark.slow
def test_a_layers_concept_opens_with_all_its_words(report, whole_study):
    results = ca.open_results(whole_study)
    members = results.layers("tiny", "members").to_pandas().query("layer == 1").concept.to_numpy()
    words = results.layers("tiny", "occurrences").to_pandas().word[members == 0].value_counts()
    page = report.open("view=layers&layer=1&concept=0")
    with page.expect_download() as started:
        page.get_by_role("button", name="tiny words as CSV").click()
    assert "layer 1, concept 0" in started.value.suggested_filename
    header, *rows = report.download("tiny words as CSV")
    assert {row[0].lstrip("'"): int(row[1]) for row in rows} == {
        word.lstrip("'"): count for word, count in words.items()
    }
    assert "demonstration" in header
    fates = results.layers("tiny", "communities").to_pandas()
    assert (fates.fate.isin(["together", "merged"]) == (fates.together > 0.5)).all()


def test_the_methods_tell_what_each_stage_was_given(report):
    text = report.open("view=provenance").inner_text("main")
    wanted = ("Damage was measured with 1 seed,", "(spread 0.7)", "output layer followed", "purity")
    assert [part for part in wanted if part not in text] == []


def test_no_figure_shows_markup(whole_study):
    figures = [*whole_study.glob("results/report/figures/**/*.pdf")]
    texts = {path.name: PdfReader(path).pages[0].extract_text() for path in figures}
    assert "loss.pdf" in texts
    assert [name for name, text in texts.items() if re.search(r"mathdefault|\^\{|nan", text)] == []


def test_a_file_that_failed_to_load_is_tried_again(browser, whole_study, tmp_path):
    folder = shutil.copytree(whole_study / "results/report", tmp_path / "report")
    moved = (path := folder / "data/models/tiny/model.js").rename(tmp_path / "aside")
    report = Report(browser, folder)
    assert "is missing" in report.open(MODEL).get_by_role("alert").inner_text()
    moved.rename(path)
    report.page.get_by_role("button", name="Try again").click()
    expect(report.page.locator("canvas")).to_be_visible()


HOST = """async (source) => {
  const widget = (await import(`data:text/javascript;base64,${source}`)).default;
  let listener;
  const model = {
    get: () => 700,
    on: (_, given) => (listener = given),
    set: (name, value) => window.kernelSet(name, value),
    save_changes() {},
    async send(request) {
      const [reply, parts] = await window.kernelAsk(request);
      const bytes = parts.map((part) => Uint8Array.from(atob(part), (char) => char.charCodeAt(0)));
      listener(reply, bytes.map(({ buffer }) => new DataView(buffer)));
    },
  };
  widget.render({ model, el: document.body });
}"""


@pytest.mark.slow
def test_in_a_notebook_files_come_through_the_kernel_and_words_go_back(
    browser, whole_study, address
):
    widget, sent = ca.explore(whole_study), []
    widget.send = lambda reply, parts: sent.append(
        [reply, [b64encode(at).decode() for at in parts]]
    )

    def ask(request):
        widget._answer(widget, request, [])
        return sent.pop()

    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.goto(address)
    page.expose_function("kernelAsk", ask)
    page.expose_function("kernelSet", lambda name, value: setattr(widget, name, value))
    page.evaluate(HOST, b64encode(str(widget._esm).encode()).decode())
    inside = page.frame_locator("iframe")
    inside.get_by_role("link", name="Tasks", exact=True).click()
    expect(inside.locator(".js-plotly-plot").first).to_be_visible(timeout=20_000)
    inside.get_by_role("link", name="Models", exact=True).click()
    inside.get_by_text("Paste a list of words").click()
    inside.get_by_label("Words, one on each line").fill("river\nbank")
    inside.get_by_role("button", name="Show them").click()
    expect(inside.locator("#selection")).to_be_visible()
    page.wait_for_timeout(200)
    assert (widget.model, widget.selection) == ("tiny", ["river", "bank"])
    assert ask({"file": "../../config.yaml"})[1] == []
