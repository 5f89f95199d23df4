"""The view and the page of shortcuts in a real browser, and the ways to remove one."""

import pytest
import yaml

import conceptatlas as ca
import shortcut_model as planted
from browser import Report
from conceptatlas.pipeline.config import Plan


@pytest.fixture(scope="module")
def report(browser, shortcut_study):
    report = Report(browser, shortcut_study / "results/report")
    yield report
    assert report.complaints == []


def test_the_view_says_what_python_says_and_downloads_the_stored_table(report, shortcut_study):
    found = ca.open_results(shortcut_study).shortcuts("model")
    assert found.headline in report.open().inner_text("main")
    page = report.open("view=shortcuts")
    assert page.inner_text(".answer") == found.headline
    for row in found.suspects.to_pylist():
        assert found.finding(row) in page.inner_text("main")
    header, *rows = report.download("Download model shortcuts as CSV")
    effects = [float(row[header.index("effect")]) for row in rows]
    assert effects == pytest.approx(found.concepts["effect"].to_pylist(), abs=1e-5)


@pytest.mark.usefixtures("few_other_words")
def test_the_call_removes_the_concept_and_the_config_lines_ask_for_the_same(
    report, shortcut_study, tmp_path, monkeypatch
):
    shown = report.open("view=shortcuts").locator(".shortcut").first.locator(".copyable")
    call, lines = shown.all_text_contents()
    for name in ("model", "texts.csv"):
        (tmp_path / name).symlink_to(shortcut_study / name)
    monkeypatch.chdir(tmp_path)
    exec(call, names := {})
    assert names["edited"].passed
    side = planted.UNSEEN["Mary" in call]
    texts = [f"{name} said the red one was {word}." for name in side for word in ("fine", "dull")]
    without = planted.chances("model", [text.partition(" ")[2] for text in texts])
    before, after = (abs(planted.chances(at, texts) - without).mean() for at in ("model", "edited"))
    assert after < before / 4
    config = yaml.safe_load((shortcut_study / "config.yaml").read_text() + lines)
    *_, study = Plan(config).edits.values()
    assert study.extend and study.texts == "texts.csv" and repr(study.terms) in call


def test_a_community_on_the_map_can_be_edited_as_a_whole(report, shortcut_study):
    page = report.open("view=shortcuts")
    page.get_by_text("Remove it", exact=True).first.click()
    page.get_by_role("link", name="Open its community on the map").first.click()
    report.settled().get_by_label("Add to the end of config.yaml to").select_option("extend")
    (keys,) = yaml.safe_load(page.locator(".config .copyable").text_content()).values()
    members = ca.find_members(shortcut_study / keys["model"], community=keys["community"])
    assert {*map(str.title, members["word"].to_pylist())} & {"Mary", "James"}


def test_the_edit_of_a_whole_concept_opens_with_its_controls(report):
    text = report.open("view=proof").inner_text("main")
    assert "as good as deleting the words" in text and "listed terms alone" in text


def test_markup_in_a_text_stays_text_on_the_page(browser, shortcut_study, tmp_path):
    markup = "<img src=x onerror=alert(1)></script>"
    texts = [f"{text} {markup}" for text, _ in planted.examples(400, seed=1)]
    ca.find_shortcuts(shortcut_study / "model", texts).report(tmp_path / "index.html")
    alone = Report(browser, tmp_path)
    alone.page.goto(alone.url)
    assert markup in alone.page.locator(".shortcut table").first.inner_text()
    assert alone.complaints == [] and str(shortcut_study) not in alone.page.content()
