"""What the annotation server lists, stores and summarises, without a browser."""

import json
import shutil
import sqlite3
from http.client import HTTPConnection

import pytest

from annotating import LAYER, OTHER_LIST, summary_rows
from conceptatlas import ConceptAtlasError, open_results
from conceptatlas.annotation.session import Session
from conceptatlas.annotation.summary import summarise
from conceptatlas.layers import answers as store
from conceptatlas.layers.answers import answer_files, current_answers
from projects import COMMAND, run
from samples import CHECKOUT


def test_concepts_from_another_corpus_are_not_shown(project):
    assert Session(project).collection(LAYER, "one")["concepts"]
    (project / "more.conll").write_text("Other SYM\nrose VBD\n\n" * 10)
    run([COMMAND, "run", "results/layers/tiny/occurrences.parquet"], project)
    with pytest.raises(ConceptAtlasError, match="run layers"):
        Session(project).collection(LAYER, "one")


def test_a_large_community_shows_a_fair_sample_and_then_all(project, monkeypatch):
    monkeypatch.setattr(Session._cloud, "__defaults__", (10,))
    session, title = Session(project), "tiny, input communities at k = 8"
    key = session.collection(title, "one")["concepts"][0]["key"]
    shown, everyone = session.clouds(title, key)[key], session.words(title, key)
    texts = open_results(project).embeddings("tiny").tokens["token"].to_pylist()
    ids = [texts.index(word) for word, *_ in everyone["words"]]
    assert len(shown["words"]) == 10 < len(ids) == shown["distinct"]
    assert sorted(ids[:10]) != sorted(ids)[:10]


def test_what_is_stored_is_always_read_and_a_bad_request_is_answered(project, server):
    def status(body, length=None):
        connection = HTTPConnection("127.0.0.1", server.server_port)
        headers = {"X-Key": server.key, "Content-Length": str(length or len(body))}
        connection.request("POST", "/api/answer", body, headers)
        return connection.getresponse().status

    answer = {"id": "0" * 8, "time": 1, "annotator": "x", "subject": "0" * 32, "question": "labels"}
    assert status(json.dumps(answer | {"value": ["İ" * 150]})) == 400
    assert (status("[" * 50_000), status("{}", 10**30)) == (400, 413)
    assert status(json.dumps(answer | {"value": ["a"]})) == 200
    with sqlite3.connect(answer_files(project)[0]) as database:
        database.execute("UPDATE answers SET value = ?", [json.dumps([long := "i̇" * 150])])
    assert Session(project).collection(LAYER, "x")["labels"] == [long]


def test_a_step_reads_no_stored_answer(project, monkeypatch):
    session = Session(project)
    key = session.collection(LAYER, "one")["concepts"][0]["key"]
    monkeypatch.setattr(store, "_rows", lambda *_: pytest.fail("the answers were read"))
    answer = {"id": "0" * 8, "time": 1, "annotator": "x", "subject": key, "question": "meaningful"}
    session.save(LAYER, answer | {"value": "yes"})
    assert session.clouds(LAYER, key)[key]["words"]


def test_a_file_of_format_1_takes_new_answers_and_keeps_its_own(tmp_path):
    project = shutil.copytree(CHECKOUT / "tests/fixtures/format-1-studies", tmp_path / "old")
    before, session = current_answers(answer_files(project)), Session(project)
    listed = session.collection(LAYER, before[0].annotator)
    key = listed["concepts"][0]["key"]
    assert session.clouds(LAYER, key)[key]["words"] and listed["labels"]
    answer = {"id": "f" * 8, "time": 1, "annotator": "new", "question": "meaningful", "value": "no"}
    session.save(LAYER, answer | {"subject": key})
    *kept, added = current_answers(answer_files(project))
    assert [answer.plain() for answer in kept] == [answer.plain() for answer in before]
    assert added.annotator == "new"


def test_exactly_the_words_that_have_sentences_are_marked(whole_study):
    session = Session(whole_study)
    marks = {
        (has_sentences, bool(session.sentences(OTHER_LIST, concept["key"], word)))
        for concept in session.collection(OTHER_LIST, "one")["concepts"]
        for word, _, _, has_sentences in session.words(OTHER_LIST, concept["key"])["words"]
    }
    assert marks == {(True, True), (False, False)}


def test_the_summary_spells_out_a_sibling_and_drops_a_withdrawn_answer(project):
    session = Session(project)
    concepts = session.collection(LAYER, "one")["concepts"]
    sibling = concepts[concepts[0]["sibling"]]
    answer = {"time": 1, "annotator": "one", "question": "merge"}
    answer |= {"subject": concepts[0]["key"], "sibling": sibling["key"]}
    session.save(LAYER, answer | {"id": "0" * 8, "value": "yes"})
    list(summarise(project))
    (row,) = summary_rows(project)
    words = {word for word, *_ in session.words(LAYER, sibling["key"])["words"]}
    assert row["sibling_origin"] == f"{LAYER}: {sibling['title']}"
    assert row["sibling_words"] and {*row["sibling_words"].split()} <= words
    session.save(LAYER, answer | {"id": "1" * 8, "value": None})
    with pytest.raises(ConceptAtlasError, match="holds no answer"):
        list(summarise(project))
    assert summary_rows(project) == []
