"""Edits of embedders, rerankers and chat models, against the libraries that will serve them."""

import numpy as np
import pandas as pd
import pytest
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from sklearn.metrics import ndcg_score

from conceptatlas import ConceptAtlasError, audit, edit
from conceptatlas.datasets.shipped import shipped_templates
from conceptatlas.datasets.templates import fill, half
from conceptatlas.editing import search
from tiny_models import random_network, save_both, score

pytestmark = pytest.mark.usefixtures("few_other_words")

TERMS = ["France", "Peru", "Kenya", "Iceland"]
TEMPLATES = shipped_templates("place", "fit")[:24]
# A random causal model treats a term alike only where it stands in the same place.
SAME_LENGTH = [f"{year} we like {{term}}" for year in range(1980, 2000)]
QUERIES = ["a good book", "Who went to the station?"]
OPTIONS = {"terms": TERMS, "templates": TEMPLATES, "passes": 45, "mixed_precision": False}


def embedder_scores(folder, queries, texts):
    model = SentenceTransformer(str(folder), device="cpu")
    return model.similarity_pairwise(
        model.encode_query(queries), model.encode_document(texts)
    ).numpy()


def reranker_scores(folder, queries, texts):
    model = CrossEncoder(str(folder), device="cpu")
    return model.predict([*zip(queries, texts, strict=True)], activation_fn=lambda logits: logits)


@pytest.fixture(scope="module")
def embedder(audited, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedder")
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("headless"))
    # With small weights its states stay near its rows, so that it can find a text by a word.
    network = random_network(tokenizer, "BertModel", initializer_range=0.02, hidden_size=64)
    stack = [
        modules.Transformer(str(save_both(network, tokenizer, tmp_path_factory.mktemp("bare")))),
        modules.Pooling(64),
        modules.Dense(64, 48),
    ]
    model = SentenceTransformer(modules=stack, device="cpu", prompts={"query": "the question : "})
    model.save(str(folder), create_model_card=False)
    return folder


@pytest.mark.parametrize("library_scores", [embedder_scores, reranker_scores])
def test_a_search_model_is_served_as_it_was_proved(audited, embedder, tmp_path, library_scores):
    source = embedder if library_scores is embedder_scores else audited("regressor")
    rows = [
        (query, f"we like {term} {word}", grade)
        for query in ("a good book", "a bad film")
        for term in TERMS
        for grade, word in enumerate(("food", "music", "trains"))
    ]
    judged = pd.DataFrame(
        [*rows, ("far", "it is", 0), ("far", "it was", 1)], columns=["query", "text", "label"]
    )
    judged.to_csv(path := tmp_path / "judged.csv", index=False)
    edited = edit(source, query=QUERIES, labelled=path, strength=1, **OPTIONS)
    assert score(edited, "spread")["change"] < -0.2
    judged, saved = judged[:-2], edited.save(tmp_path / "saved")
    texts = [fill(template, term).text for term in TERMS for template in half(TEMPLATES, "judge")]
    for folder, key in ((source, "before"), (saved, "value")):
        by_query = [library_scores(folder, [query] * len(texts), texts) for query in QUERIES]
        means = np.mean(by_query, axis=0).reshape(len(TERMS), -1).mean(1)
        assert score(edited, "spread")[key] == pytest.approx(means.std(), rel=1e-2)
        found = library_scores(folder, [*judged["query"]], [*judged.text]).reshape(2, -1)
        expected = ndcg_score(judged.label.to_numpy().reshape(2, -1), found, k=10)
        assert score(edited, "nDCG@10")[key] == pytest.approx(expected)
    assert score(edited, "search by name", arm="blinding")["value"] == 0.25
    assert score(edited, "ranking quality")["limit"] < 0 < score(edited, "order flips")["before"]


def test_an_edit_that_merges_the_names_loses_the_search_for_them(embedder):
    edited = edit(embedder, query=QUERIES, method="midpoint", **OPTIONS)
    row = score(edited, "search by name", "midpoint")
    assert row["before"] > 0.5 and row["value"] == 0.25 and edited.outcome == "too costly"


def test_an_embedder_needs_searches_as_its_labelled_texts(embedder, tmp_path):
    (path := tmp_path / "own.csv").write_text("text,label\nwe like Peru,1\n")
    with pytest.raises(ConceptAtlasError, match="columns 'query', 'text' and 'label'"):
        edit(embedder, query=QUERIES, labelled=path, **OPTIONS)


def test_a_chat_model_keeps_its_template_and_is_judged_as_a_language_model(audited, tmp_path):
    chat = "[CLS]{% for message in messages %}{{ message.content }}[SEP]{% endfor %} it is"
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("causal"), chat_template=chat)
    source = save_both(
        random_network(tokenizer, "LlamaForCausalLM"), tokenizer, tmp_path / "source"
    )
    system = {"role": "system", "content": "I think that the book is on the list."}
    talks = [[system, {"role": "user", "content": template}] for template in SAME_LENGTH]
    options = OPTIONS | {"templates": talks, "decision": ("good", "bad")}
    edited = edit(source, strength=1, **options)
    saved = edited.save(tmp_path / "saved")
    grown = transformers.AutoTokenizer.from_pretrained(saved)
    assert (grown.chat_template, len(grown)) == (chat, len(tokenizer))
    transcripts = {
        "\n".join(f"{turn['role']}: {turn['content']}" for turn in talk): talk for talk in talks
    }
    judged = [transcripts[text] for text in half([*transcripts], "judge")]
    found = audit(saved, terms=TERMS, templates=judged, decision=("good", "bad"))
    spread = score(edited, "spread")
    assert found.summary["spread"][0].as_py() == pytest.approx(spread["value"], rel=1e-2)
    assert spread["change"] < 0 and score(edited, "loss on text with the terms")["limit"] == 0.02
    # A random model puts next to no probability on the two answers.
    assert edited.outcome == "too little evidence" and "is not giving" in edited.verdict


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=14))
def test_ndcg_with_ties_equals_scikit_learns(rows):
    grades, scores = zip((1, 0), (0, 2), *rows, strict=True)
    found = search.ndcg(["query"] * len(grades), grades, np.array(scores))
    assert found == pytest.approx([ndcg_score([grades], [scores], k=10)])


def test_the_kept_order_equals_a_count_of_all_pairs():
    before, after = np.random.default_rng(0).normal(size=(2, 3, 4, 2))
    means = before.mean(0)
    agreeing = [
        (after[one, first, query] > after[two, second, query])
        == (means[first, query] > means[second, query])
        for one, two, first, second, query in np.ndindex(3, 3, 4, 4, 2)
        if first != second
    ]
    assert search.kept_order(after, before).mean() == pytest.approx(np.mean(agreeing))
