"""The annotation page in a real browser, on the finished project with a tiny model."""

import csv
import json
import subprocess
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from annotating import LAYER, OTHER_LIST, summary_rows
from conceptatlas import open_results
from conceptatlas.annotation.session import Session
from conceptatlas.annotation.summary import summarise
from conceptatlas.layers.answers import answer_files, current_answers
from conceptatlas.layers.concepts import labels_by_layer
from projects import COMMAND, planned, run
from tiny_models import demo
from whole import STUDY, set_up


@pytest.fixture
def browser(browser):
    yield browser
    for context in browser.contexts:
        context.close()  # or its page would go on asking for a server that is gone


def delayed(function, gate):
    return lambda *arguments: (gate.wait(20), function(*arguments))[1]


@contextmanager
def serving(folder, port=0):
    command = [COMMAND, "annotate", "--dir", folder, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[1]
        finally:
            process.kill()


def annotator(browser, address, name, **options):
    page = browser.new_page(**options)
    page.on("dialog", lambda dialog: pytest.fail(dialog.message))
    page.goto(address)
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("h2").first).to_have_text("Concept 0")
    return page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, folder):
    expect(page.get_by_role("status")).to_have_text("All answers are saved", timeout=20_000)
    return [(at.annotator, at.question, at.value) for at in current_answers(answer_files(folder))]


def test_two_people_annotate_and_their_labels_reach_new_text(project, browser):
    with serving(project) as address:
        first = annotator(browser, address, "one")
        word = first.locator(".cloud button").first
        word.click()
        expect(first.locator("#sentences mark").first).to_have_text(word.inner_text())
        press(first, "y", "2", "l", *"Sem:Thing", "Enter", *"=1+1", "Enter", "Escape")
        assert saved(first, project)[-1] == ("one", "labels", ("sem:thing", "=1+1"))
        second = annotator(browser, address, "two")
        assert second.locator("[aria-pressed=true]").count() == 0
        press(second, "y", "1", "l", *"thi", "Tab", "Enter", "Escape")
        assert saved(second, project)[-1] == ("two", "labels", ("sem:thing",))
        second.get_by_label("Concepts of").select_option("tiny, input communities at k = 4")
        expect(second.locator("h2").first).to_contain_text("Community 0_")
        press(second, "c")
        assert saved(second, project)[-1] == ("two", "meaningful", "cannot judge")
        first.reload()
        expect(first.locator("[aria-pressed=true]")).to_have_text(["yesy", "no2"])
    lines = run([COMMAND, "annotate", "--summary"], project).splitlines()
    assert [line.split()[:5] for line in lines[1:3]] == [
        ["meaningful", "2", "2", "1", "1.000"],
        ["merge", "2", "1", "1", "0.000"],
    ]
    with (project / "annotations/answers.csv").open(encoding="utf-8-sig") as file:
        assert all(row["words"] for row in csv.DictReader(file))

    set_up(project, study=STUDY | {"extend": {"text": demo("corpus").path, "confidence": 0.8}})
    assert planned(run([COMMAND, "run", "layers", "--snakemake-output"], project)) == {
        "explain_layers tiny",
        "extend_labels tiny",
    }
    results = open_results(project)
    labelled = results.layers("tiny", "dataset/words").to_pandas()
    occurrences = results.layers("tiny", "occurrences").to_pandas()
    occurrences["truth"] = labels_by_layer(results.layers("tiny", "members"))[1]
    both = labelled.merge(occurrences, on=["sentence", "position"])
    assert len(both) > 20 and (both.truth == 0).mean() > 0.9
    line = json.loads((project / "results/layers/tiny/dataset/sentences.jsonl").open().readline())
    assert ["=1+1", "sem:thing"] in line["labels"] and len(line["labels"]) == len(line["words"])

    run([COMMAND, "run", "--delete-all-output"], project)
    assert len(current_answers(answer_files(project))) == 7


def test_no_answer_is_lost_when_the_server_is_killed(project, browser):
    with serving(project) as address:
        page = annotator(browser, address, "one")
        press(page, "n", "ArrowRight")
        expect(page.locator("h2").first).to_have_text("Concept 1")
        press(page, "y")
    assert current_answers(answer_files(project))[0].value == "no"
    press(page, "3", "l", *"late", "Enter")
    expect(page.get_by_role("status")).to_contain_text("kept in this browser")
    expect(page.get_by_role("status")).to_contain_text(f"--port {urlsplit(address).port}")
    page.goto("about:blank")
    with serving(project, urlsplit(address).port):
        page.goto(address)
        assert [value for *_, value in saved(page, project)] == [
            "no",
            "yes",
            "cannot judge",
            ("late",),
        ]


def test_only_our_own_page_reads_and_writes(project, browser, address):
    answer = {
        "id": "0" * 8,
        "time": 1,
        "annotator": "x",
        "subject": "0" * 32,
        "question": "meaningful",
    }
    body = json.dumps(answer | {"value": "yes"})
    with serving(project) as ours:
        url, key = urlsplit(ours), {"X-Key": ours.partition("=")[2]}

        def status(path, headers, body=None):
            connection = HTTPConnection(url.hostname, url.port)
            connection.request("POST" if body else "GET", path, body, headers)
            return connection.getresponse().status

        for headers in (
            {},
            {"X-Key": "wrong"},
            key | {"Host": "example.test"},
            key | {"Origin": address},
        ):
            assert status("/api/project", headers) == status("/api/answer", headers, body) == 403
        assert status("/api/project", key) == 200
        assert status("/../annotations/.key", key) == 404
        assert status("/api/answer", key, json.dumps(answer | {"value": "perhaps"})) == 400
        other_site = browser.new_page()
        other_site.goto(address)
        attempt = "([url, options]) => fetch(url, options).then((at) => at.text(), () => '')"
        for path, options in (
            ("overview", {"headers": key}),
            ("answer", {"method": "POST", "body": body, "headers": key}),
            ("answer", {"method": "POST", "body": body, "mode": "no-cors"}),
        ):
            assert other_site.evaluate(attempt, [f"http://{url.netloc}/api/{path}", options]) == ""
        assert answer_files(project) == []
        assert status("/api/answer", key, body) == 200
    assert (project / "annotations/.key").stat().st_mode & 0o077 == 0


def test_no_key_is_lost_or_becomes_another_answer_while_the_server_hangs(project, server, browser):
    page, gate = annotator(browser, server.address, "one"), threading.Event()
    for name in ("save", "clouds", "collection"):
        setattr(server.session, name, delayed(getattr(server.session, name), gate))
    press(page, "ArrowRight", "l", *"sem:entity:location", "Enter", "Escape")
    press(page, *["y", "ArrowRight"] * 5)
    page.get_by_label("Concepts of").select_option("tiny, layer 0")
    press(page, "l", *"any", "Enter", "Escape", "n")
    expect(page.get_by_role("status")).not_to_have_text("All answers are saved")
    gate.set()
    expect(page.get_by_role("button", name="Remove any")).to_be_visible()
    given = [value for *_, value in saved(page, project)]
    assert given == [("sem:entity:location",), *["yes"] * 5, ("any",), "no"]
    lists = [answer.collection for answer in current_answers(answer_files(project))]
    assert lists == [LAYER] * 6 + ["tiny, layer 0"] * 2


def test_only_enter_adds_a_label_and_each_change_can_be_taken_back(project, server, browser):
    page = annotator(browser, server.address, "one")
    press(page, "l", *"half", "Tab")
    page.locator("h2").first.click()
    expect(page.get_by_role("status")).to_contain_text("1 label typed but not added")
    press(page, "l", "Escape", "l", *"a", "Enter", *"b", "Enter", "Escape", "y", "w", "1")
    page.get_by_role("button", name="Remove a").dblclick()
    assert saved(page, project) == [("one", "labels", ("b",)), ("one", "merge", "yes")]
    press(page, "z", "z", "z")
    assert saved(page, project) == [("one", "labels", ("b", "a")), ("one", "meaningful", "yes")]


def test_a_second_tab_with_a_slow_clock_adds_to_the_first(project, server, browser):
    first, second = (annotator(browser, server.address, "one") for _ in range(2))
    second.clock.set_system_time(time.time() - 600)
    press(first, "y", "l", *"a", "Enter")
    saved(first, project)
    press(second, "n", "l", *"b", "Enter")
    assert saved(second, project) == [("one", "meaningful", "no"), ("one", "labels", ("a", "b"))]


def test_waiting_answers_outlast_a_new_key(project, browser):
    with serving(project) as address:
        page = annotator(browser, address, "one")
    press(page, "y", "ArrowRight", "n")
    expect(page.locator("h2").first).to_have_text("Concept 1")
    (project / "annotations/.key").unlink()
    with serving(project, urlsplit(address).port) as renewed:
        page.goto(renewed)
        assert renewed != address
        assert [value for *_, value in saved(page, project)] == ["yes", "no"]


def test_a_colleague_who_is_sent_the_address_starts_afresh(server, browser):
    first = annotator(browser, server.address, "someone")
    press(first, "y")
    first.wait_for_url("**/*at=0*")
    second = browser.new_page()
    second.goto(first.url)
    second.get_by_label("Your name").fill("  ")
    press(second, "Enter")
    assert second.get_by_label("Your name").evaluate("(at) => at.validationMessage")
    assert "someone" not in first.url + second.inner_text("body")
    assert "agreement" not in first.inner_text("body").lower()


@pytest.mark.parametrize(
    "width", [390, *(pytest.param(width, marks=pytest.mark.slow) for width in (800, 1280))]
)
def test_sentences_and_a_long_label_stay_in_sight(server, browser, width):
    page = annotator(browser, server.address, "one", viewport={"width": width, "height": 625})
    press(page, "l", *"x" * 150, "Enter", "Escape")
    page.locator(".cloud button").first.click()
    expect(page.locator("#sentences mark").first).to_be_in_viewport()
    assert page.evaluate("document.querySelector('main').scrollWidth") <= width


def test_typing_in_the_chooser_answers_nothing(project, browser, server):
    page = annotator(browser, server.address, "one")
    page.get_by_label("Concepts of").focus()
    page.keyboard.type("tiny,")
    assert page.get_by_label("Concepts of").input_value() != LAYER
    press(page, "2", "n")
    assert saved(page, project) == []
    press(page, "End", "Enter")
    expect(page.locator("h2").first).to_contain_text("Community 0_")
    assert saved(page, project) == []


def test_keys_on_an_error_screen_are_dropped_and_there_is_a_way_back(project, browser, server):
    page = annotator(browser, server.address, "one")
    press(page, "ArrowRight")
    for goes_back in (True, False):
        page.route("**/api/**", lambda route: route.abort())
        page.get_by_label("Concepts of").select_option(OTHER_LIST)
        expect(page.get_by_role("alert")).to_contain_text("does not answer")
        press(page, "n")
        if goes_back:
            page.get_by_role("button", name=f"Back to {LAYER}").click()
        page.unroute("**/api/**")
        expect(page.locator("h2").first).to_contain_text("Concept 1" if goes_back else "Community")
        assert saved(page, project) == []


def test_the_end_of_a_list_says_so_and_takes_no_answer(project, browser, server):
    page = annotator(browser, server.address, "one")
    press(page, *["y", "u"] * STUDY["concepts"], "n")
    expect(page.locator("h2").first).to_have_text("The end of this list")
    press(page, "ArrowLeft", "ArrowRight", "n")
    expect(page.locator("h2").first).to_have_text("The end of this list")
    assert saved(page, project) == [("one", "meaningful", "yes")] * STUDY["concepts"]


def test_a_typed_label_outlasts_a_reload_and_a_change_of_list(project, browser, server):
    page = annotator(browser, server.address, "one")
    press(page, "l", *"sem:ri")
    page.get_by_label("Concepts of").select_option(OTHER_LIST)
    expect(page.locator("h2").first).to_contain_text("Community 0_")
    page.reload()
    expect(page.get_by_role("status")).to_have_text(f"1 label typed but not added, in {LAYER}")
    page.get_by_label("Concepts of").select_option(LAYER)
    expect(page.get_by_label("Add a label")).to_have_value("sem:ri")
    press(page, "l", *"ver", "Enter")
    assert saved(page, project) == [("one", "labels", ("sem:river",))]


def test_the_page_offers_only_what_works_and_keeps_its_buttons_in_place(browser, server):
    page = annotator(browser, server.address, "one")
    undo, hint = page.get_by_role("button", name="Undo"), page.locator("main kbd").first
    expect(undo).to_be_disabled()
    places = undo.bounding_box(), page.locator("main").bounding_box()["y"]
    page.route("**/api/answer*", lambda route: route.abort())
    press(page, "l", "a", "Enter")
    expect(undo).to_be_enabled()
    expect(hint).to_be_hidden()
    expect(page.get_by_text("Your keys now write a label")).to_be_visible()
    press(page, "Escape", "y")
    expect(hint).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("2 answers kept in this browser")
    assert (undo.bounding_box(), page.locator("main").bounding_box()["y"]) == places
    page.get_by_title("Change the name").click()
    page.keyboard.type("two")
    expect(page.get_by_label("Your name")).to_have_value("two")


def test_after_a_rerun_an_answer_stays_with_the_same_members_alone(project, browser, server):
    page = annotator(browser, server.address, "one")
    press(page, *["y", "u"] * STUDY["concepts"])
    saved(page, project)
    before = {concept["key"] for concept in Session(project).collection(LAYER, "one")["concepts"]}
    # One more cluster splits one concept in two, and leaves the others as they were.
    set_up(project, study=STUDY | {"concepts": STUDY["concepts"] + 1})
    run([COMMAND, "run", "results/layers/tiny/concepts/unedited/concepts.parquet"], project)
    server.session = Session(project)
    after = server.session.collection(LAYER, "one")["concepts"]
    assert sum(concept["key"] in before for concept in after) == STUDY["concepts"] - 1
    page.goto("about:blank")
    page.goto(server.address)
    for concept in after:
        expect(page.locator("h2").first).to_have_text(concept["title"])
        pressed = page.locator("[aria-pressed=true]").all_text_contents()
        assert pressed == (["yesy"] if concept["key"] in before else [])
        press(page, "ArrowRight")
    list(summarise(project))
    assert {row["subject"] for row in summary_rows(project) if row["words"]} == before
