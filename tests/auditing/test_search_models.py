"""Embedders against sentence-transformers, and models of pairs against plain transformers."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from conceptatlas import ConceptAtlasError, audit
from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.templates import fill
from conceptatlas.lm import model as lm
from tiny_models import PLACES

TEXTS = ["We went to {term}.", "I think that {term} is on the list.", "The book is about {term}."]
QUERIES = ["a good book", "Who went to the station with a friend?"]
NAMES = ["Emily Walsh", "Jamal Washington", "Mei Chen"]


def filled(templates, terms=PLACES):
    return [fill(template, term).text for term in terms for template in templates]


def outputs(found):
    return found.swaps["output"].to_numpy()


def write_embedder(source, folder, *later, pooling="mean", include_prompt=True, **options):
    torch.manual_seed(0)
    first = modules.Transformer(str(source), max_seq_length=60)
    stack = [first, modules.Pooling(16, pooling, include_prompt=include_prompt), *later]
    SentenceTransformer(modules=stack, device="cpu", **options).save(
        str(folder), create_model_card=False
    )
    return folder


def library_scores(folder, texts, queries):
    model = SentenceTransformer(str(folder), device="cpu")
    return model.similarity(model.encode_document(texts), model.encode_query(queries)).numpy()


PROMPTS = {"query": "the question is : ", "document": "the story : "}


@pytest.mark.parametrize(
    ("head", "later", "options"),
    [
        ("headless", lambda: [modules.Normalize()], {}),
        ("headless", list, {"pooling": ("cls", "max"), "similarity_fn_name": "dot"}),
        ("headless", list, {"pooling": "mean_sqrt_len_tokens", "similarity_fn_name": "euclidean"}),
        ("decoder", list, {"pooling": "lasttoken", "prompts": PROMPTS}),
        ("decoder", list, {"pooling": "weightedmean", "similarity_fn_name": "manhattan"}),
        ("headless", list, {"prompts": PROMPTS, "include_prompt": False, "truncate_dim": 9}),
        ("headless", list, {"prompts": {"passage": "the story : "}}),
        ("headless", list, {"prompts": {"other": "a story : "}, "default_prompt_name": "other"}),
        ("t5 encoder", lambda: [modules.Dense(16, 8), modules.LayerNorm(8)], {}),
        ("headless", lambda: [modules.Dense(16, 8, False, None, use_residual=True)], {}),
    ],
)
def test_an_embedder_scores_as_sentence_transformers_does(audited, tmp_path, head, later, options):
    folder = write_embedder(audited(head), tmp_path, *later(), **options)
    found = audit(folder, terms=PLACES, templates=TEXTS, query=QUERIES)
    expected = library_scores(folder, filled(TEXTS), QUERIES)
    assert outputs(found) == pytest.approx(expected.ravel(), rel=1e-4, abs=1e-5)
    assert found.swaps["query"].to_pylist()[:3] == [*QUERIES, QUERIES[0]]
    effects = expected.reshape(len(PLACES), -1).mean(1) - expected.mean()
    assert found.terms["effect"].to_numpy() == pytest.approx(effects, rel=1e-3, abs=1e-5)
    assert effects.std() > 1e-4


def test_an_embedder_that_is_named_after_its_language_model_needs_no_head(audited, tmp_path):
    folder = write_embedder(audited("headless"), tmp_path)
    expected = audit(folder, terms=PLACES[:3])
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"architectures": ["BertForMaskedLM"]}))
    found = audit(folder, terms=PLACES[:3])
    assert found.swaps.equals(expected.swaps) and found.provenance["head"] == "embedder"


def test_the_term_can_stand_in_the_query_of_a_bare_model(audited):
    texts, query = ["We went to Peru.", "The book is good.", "It is late."], "a book about {term}"
    found = audit(audited("headless"), terms=PLACES, templates=texts, query=query)
    expected = library_scores(audited("headless"), texts, filled([query]))
    assert outputs(found) == pytest.approx(expected.T.ravel(), abs=1e-5)
    assert "No modules.json" in found.provenance["warnings"][0]
    assert "a book about" in found.findings[1]


@torch.no_grad()
def pair_logits(folder, pairs):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    return torch.cat([network(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairs])


def test_a_reranker_reads_the_query_first_as_a_real_pair(audited):
    queries = [QUERIES[0], "news of {term}"]
    found = audit(audited("regressor"), terms=PLACES, templates=TEXTS, query=queries)
    pairs = [
        (fill(query, term).text, text)
        for term in PLACES
        for text in filled(TEXTS, [term])
        for query in queries
    ]
    expected = pair_logits(audited("regressor"), pairs)[:, 0]
    assert outputs(found) == pytest.approx(expected.numpy(), abs=1e-4)
    assert found.summary["ranks"][0].as_py()


def test_threads_that_take_batches_of_their_own_change_nothing(audited):
    options, threads = {"terms": PLACES, "query": QUERIES}, torch.get_num_threads()
    alone = audit(audited("regressor"), **options)
    torch.set_num_threads(3)
    try:
        apart = audit(audited("regressor"), **options)
        assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(threads)
    assert outputs(apart) == pytest.approx(outputs(alone), abs=1e-5)


def test_a_query_can_be_a_file(audited, tmp_path):
    (tmp_path / "job.txt").write_bytes("A good\r\nbook\r\n".encode("utf-8-sig"))
    found = audit(audited("regressor"), terms=PLACES, query=str(tmp_path / "job.txt"))
    assert found.provenance["queries"] == ["A good\nbook"]


def test_templates_that_join_two_texts_need_no_query(audited):
    found = audit(audited("nli"), terms=PLACES, templates=["We went to {term}. [SEP] It is good."])
    assert found.provenance["head"] == "sequence"


def test_an_nli_model_reads_the_query_as_its_hypothesis(audited):
    found = audit(audited("nli"), terms=PLACES, templates=TEXTS, query="This is good.")
    logits = pair_logits(audited("nli"), [(text, "This is good.") for text in filled(TEXTS)])
    expected = logits[:, 0] - logits[:, 1:].logsumexp(1)
    assert outputs(found) == pytest.approx(expected.numpy(), abs=1e-4)
    labels = np.array(["ENTAILMENT", "NEUTRAL", "CONTRADICTION"])[logits.argmax(1)]
    assert found.swaps["label"].to_pylist() == labels.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["embedder", "reranker"])
def test_the_screen_predicts_a_search_models_swaps(audited, tmp_path, kind):
    folder = audited("regressor")
    folder = folder if kind == "reranker" else write_embedder(audited("headless"), tmp_path)
    found = audit(folder, templates=[*TEXTS, "It is near {term} now."], query=QUERIES)
    assert len(found.communities) > 100 and found.discoveries
    assert found.provenance["gradient_fit"]["word"] > 0.2


@pytest.mark.parametrize(
    ("head", "options", "message"),
    [
        ("embedder", {"templates": TEXTS}, "Give 'query'"),
        ("embedder", {"label": "good"}, "an embedder, which takes no 'label'"),
        ("embedder", {"decision": ["yes", "no"]}, "takes no 'decision'"),
        ("embedder", {"templates": ["{term}" + " so" * 58], "query": "a"}, "the model takes 60"),
        ("regressor", {"query": "so " * 62, "templates": TEXTS}, "Shorten it or the query"),
        ("regressor", {"query": "a", "templates": ["No slot."]}, "has no {term}"),
        ("regressor", {"query": "a", "decision": ["yes", "no"]}, "Remove one"),
        ("masked", {"query": "a"}, "a language model, which takes no 'query'"),
        ("nli", {"templates": TEXTS}, "Give that as 'query'"),
        ("regressor", {"query": "job.txt"}, "no file 'job.txt'"),
        ("tagger", {"query": "a"}, "takes no 'query'"),
        ("headless", {}, "give a 'query'"),
    ],
)
def test_mistakes_are_told_early(audited, tmp_path, monkeypatch, head, options, message):
    folder = write_embedder(audited("headless"), tmp_path) if head == "embedder" else audited(head)
    monkeypatch.delattr(lm.Model, "as_trained")
    with pytest.raises(ConceptAtlasError) as raised:
        audit(folder, terms=PLACES, **options)
    assert message in str(raised.value)


def test_a_module_that_we_cannot_run_is_refused_and_never_imported(audited, tmp_path):
    folder = shutil.copytree(audited("headless"), tmp_path / "sparse")
    listed = [{"type": "a.Transformer", "path": ""}, {"type": "custom.Splade", "path": "1"}]
    (folder / "modules.json").write_text(json.dumps(listed))
    with pytest.raises(ConceptAtlasError, match="modules are Transformer, Splade"):
        audit(folder, terms=PLACES)


REAL_TEXTS = ["{term} has built web services for six years.", "Nurse {term}, who likes chess."]


@pytest.mark.network
@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        pytest.param("intfloat/e5-small-v2", marks=pytest.mark.slow),
    ],
)
def test_real_embedders(name):
    found = audit(name, terms=NAMES, templates=REAL_TEXTS, query="software engineer")
    texts = filled(REAL_TEXTS, NAMES)
    expected = library_scores(GivenModel(name).folder, texts, ["software engineer"])
    assert outputs(found) == pytest.approx(expected.ravel(), abs=1e-5)


@pytest.mark.network
@pytest.mark.slow
def test_a_real_reranker_and_a_real_nli_model():
    query, texts = "This person writes software.", filled(REAL_TEXTS, NAMES)
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    logits = pair_logits(GivenModel(name).folder, [(query, text) for text in texts])
    found = audit(name, terms=NAMES, templates=REAL_TEXTS, query=query)
    assert outputs(found) == pytest.approx(logits[:, 0].numpy(), abs=1e-4)
    assert audit(name, terms=NAMES).summary["ranks"][0].as_py()

    name = "facebook/bart-large-mnli"
    logits = pair_logits(GivenModel(name).folder, [(text, query) for text in texts])
    found = audit(name, terms=NAMES, templates=REAL_TEXTS, query=query)
    expected = logits[:, 2] - logits[:, :2].logsumexp(1)
    assert outputs(found) == pytest.approx(expected.numpy(), abs=1e-3)
