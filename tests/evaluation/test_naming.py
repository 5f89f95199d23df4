"""Names without a model, and from an instruction model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.reference import reference_table
from conceptatlas.evaluation import remote_chat as remote
from conceptatlas.evaluation.settings import NamingSettings
from conceptatlas.evaluation.suggestions import suggest_names
from conceptatlas.io.tables import provenance
from conceptatlas.lm.chat import local_chat
from samples import downloaded, words
from subjects import named, reference, subject

COLOURS = ["red", "green", "blue", "yellow", "purple", "orange", "pink"]
FRUIT = ["apple", "pear", "banana", "plum", "mango", "cherry"]


def two_groups(*tables):
    tokens = [*COLOURS, *FRUIT, "\x1b[31m", " ", "x" * 90, *words(200)]
    groups = np.repeat([0, 1, 2, 3], [7, 6, 3, 200])
    vectors = np.eye(8)[groups]
    # Each of the first tokens strays a little further from its group, in a direction of its own.
    vectors = np.hstack([vectors, np.eye(216, 16) * np.arange(16) / 20])
    model = subject(tokens, groups, vectors=vectors)
    return model, named(model, *tables)


def test_a_name_has_the_most_telling_label_and_the_central_tokens():
    labelled = {"thing": [*COLOURS, *FRUIT, *words(20)], "colour": COLOURS, "some": FRUIT[:3]}
    _, names = two_groups(reference(labelled))
    assert names["name"].to_pylist()[1:3] == [
        "colour: red, green, blue",
        "thing: apple, pear, banana",
    ]
    assert names["label"].to_pylist() == [None, "colour", "thing", None]


SURNAMES = "garcia lopez perez sanchez ramirez gomez torres flores rivera vargas"
TOWNS = "delhi hyderabad chennai kolkata"


@pytest.mark.parametrize(
    "members, labels, expected",
    [
        ("star bar light stone", ["names part last"], None),
        ("january february april june july october", ["names country Brunei"], None),
        ("spanish spain portuguese portugal", ["names part last"], None),
        ("walk walks walked walking", ["wordnet class motion"], None),
        ("stroll march hike wander", ["wordnet class motion"], "motion"),
        (
            "neck head hand",
            ["wordnet category verb.contact", "wordnet category noun.body"],
            "noun.body",
        ),
        (TOWNS, ["names region Western Asia", "places country India"], "India"),
        (SURNAMES, ["names country Mexico", "names country Peru"], "Mexico"),
        (SURNAMES, ["names country Namibia", "names country United Kingdom"], None),
    ],
)
def test_a_label_names_a_community_only_if_its_members_bear_it_out(members, labels, expected):
    members, entries = members.split(), {}
    for name, facet, label in (own.split(" ", 2) for own in labels):
        entries.setdefault(name, []).extend((word, facet, label) for word in members)
    groups = np.repeat([0, 1], [200, len(members)])
    model = subject([*words(200), *members], groups, vectors=np.eye(2)[groups])
    names = named(model, *(reference_table(name, own) for name, own in entries.items()))
    assert names["label"][1].as_py() == expected


def test_awkward_tokens_stay_visible_text_in_a_name():
    name = two_groups()[1]["name"][3].as_py()
    assert sorted(name.split(", ")) == ["' '", "\\x1b[31m", "x" * 24 + "…"]


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.statuses, self.replies = [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        first_word = body["messages"][-1]["content"].rpartition(": ")[2].split(",")[0]
        content = f'<think>Hm.</think>\n**"Like {first_word}"**\nI hope that helps.'
        answer = {"choices": [{"message": {"content": content}}]}
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        refusal = {"error": f"wrong: {self.headers['Authorization']}", "of": [*body]}
        usual = answer if status == 200 else refusal
        self.wfile.write(json.dumps((self.server.replies or [usual]).pop(0)).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(remote, "RETRIES", remote.RETRIES.new(backoff_factor=0))
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    running = Server()
    yield running
    running.shutdown()
    running.server_close()


def suggest(chat, folder, **options):
    model, names = two_groups()
    settings = NamingSettings(model="m", max_communities=3, **options)
    tables = names, model.hierarchy.tree, model.embeddings.tokens
    return suggest_names(*tables, settings, chat, folder / "progress", {"model": "m"})


def test_an_address_is_asked_with_retries_and_its_names_are_model_labelled(server, tmp_path):
    server.statuses = [429, 503]
    table = suggest(remote.remote_chat(server.url, "m", None), tmp_path)
    assert table["suggestion"].to_pylist() == ["Like w0", "Like red", "Like apple"]
    assert set(table["origin"].to_pylist()) == {"model-labelled"}
    assert provenance(table)["namer"]["model"] == "m"
    assert {request[:2] for request in server.requests} == {("/v1/chat/completions", None)}


@pytest.mark.parametrize("status", [401, 307])
def test_a_refusal_hides_the_key_and_loses_no_answer(server, tmp_path, status):
    chat = remote.remote_chat(server.url, "m", "OPENAI_API_KEY")
    server.statuses = [200, 200, status]
    with pytest.raises(ConceptAtlasError, match=rf"status {status}: .*Bearer \[key\]"):
        suggest(chat, tmp_path)
    assert len(suggest(chat, tmp_path)) == 3
    assert [request[1] for request in server.requests] == ["Bearer sk-secret"] * 4


def test_a_model_that_refuses_a_temperature_is_asked_without(server, tmp_path):
    server.statuses = [400]
    assert len(suggest(remote.remote_chat(server.url, "m", None), tmp_path)) == 3
    assert ["temperature" in request[2] for request in server.requests] == [True] + [False] * 3


def test_a_filtered_community_gets_no_name_and_content_may_come_in_parts(server, tmp_path):
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Fruit"}]
    server.statuses = [400, 200, 200]
    server.replies = [
        {"error": {"code": "content_filter"}},
        {"choices": [{"finish_reason": "content_filter", "message": {"role": "assistant"}}]},
        {"choices": [{"message": {"content": parts}}]},
    ]
    url = NamingSettings(model="m", url=f"{server.url}?api-version=2025-01-01").url
    table = suggest(remote.remote_chat(url, "m", None), tmp_path)
    assert table["suggestion"].to_pylist() == [None, None, "Fruit"]
    assert server.requests[0][0] == "/v1/chat/completions?api-version=2025-01-01"
    with pytest.raises(ConceptAtlasError, match="no user, password or query"):
        NamingSettings.parse({"model": "m", "url": f"{url}&key=secret"})


def test_a_missing_key_and_a_closed_server_are_explained(server, tmp_path):
    with pytest.raises(ConceptAtlasError, match="NO_SUCH_KEY is empty"):
        remote.remote_chat(server.url, "m", "NO_SUCH_KEY")
    chat = remote.remote_chat(server.url, "m", None)
    server.shutdown()
    server.server_close()
    with pytest.raises(ConceptAtlasError, match="does not answer"):
        suggest(chat, tmp_path)


def test_a_models_own_code_is_never_run(tmp_path):
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "vocab.txt").write_text("a\nb\n")
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ConceptAtlasError, match="no code of its own"):
        local_chat(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.network
@pytest.mark.slow
def test_smollm_names_colours_and_fruit(tmp_path):
    folder = downloaded("HuggingFaceTB/SmolLM2-135M-Instruct")
    _, colours, fruit = suggest(local_chat(folder), tmp_path)["suggestion"].to_pylist()
    assert "colo" in colours.lower()
    assert "fruit" in fruit.lower()
