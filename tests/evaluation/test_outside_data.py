"""The real references, alone and on real models."""

from functools import cache

import numpy as np
import pyarrow.compute as pc
import pytest

from conceptatlas import Embeddings, find_hierarchy
from conceptatlas.datasets.names import name_table
from conceptatlas.datasets.places import place_table
from conceptatlas.datasets.wordnet import wordnet_table
from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.undertrained import undertrained_signs, unused_rows
from samples import column, real
from subjects import NULL, labels_of, scored, wordnet_folder

ALBERT, T5 = "albert/albert-base-v2", "google-t5/t5-small"
names, places = cache(name_table), cache(place_table)


@cache
def wordnet():
    return wordnet_table(wordnet_folder())


@cache
def albert():
    return ClusteredEmbeddings(real(ALBERT), find_hierarchy(real(ALBERT)))


def community_of(model, token, depth):
    token_id = column(model.embeddings, "token").index(token)
    rows = model.hierarchy.communities.filter(pc.field("token_id") == token_id)
    return rows["community"][depth].as_py()


@pytest.mark.parametrize("source", ["names_dataset", "faker"])
@pytest.mark.slow
def test_names_have_countries_parts_and_genders(source):
    assert {("part", "first"), ("gender", "female")} < labels_of(names(source), "Jennifer")
    assert {("last_name_country", "Mexico"), ("part", "last")} < labels_of(names(source), "García")
    assert ("country", "Japan") in labels_of(names(source), "Suzuki")
    assert ("country", "Lithuania") not in labels_of(names(source), "Doe")


@pytest.mark.slow
def test_namibia_is_not_lost_as_a_missing_value():
    assert {("country", "Namibia"), ("kind", "city")} < labels_of(places(), "Windhoek")
    assert ("country", "Namibia") in labels_of(names("names_dataset"), "Shikongo")


def test_wordnet_labels_inflections_and_keeps_capitals_apart():
    assert {("social", "religion"), ("category", "noun.person")} < labels_of(wordnet(), "bishops")
    assert ("class", "bird") in labels_of(wordnet(), "geese")
    assert ("category", "noun.plant") in labels_of(wordnet(), "bush")
    assert ("category", "noun.plant") not in labels_of(wordnet(), "Bush")
    themes = {
        word: {label for facet, label in labels_of(wordnet(), word) if facet == "social"}
        for word in ("infantry", "duchess", "senator", "socialist", "directors", "Henry", "spoon")
    }
    expected = ["military", "monarchy", "legislature", "ideology", "administration"]
    assert list(themes.values()) == [*({theme} for theme in expected), set(), set()]


@pytest.mark.network
@pytest.mark.slow
def test_albert_groups_hispanic_surnames():
    table = scored(albert(), names("names_dataset"))
    rows = table.filter(pc.field("community") == community_of(albert(), "▁garcia", 2)).to_pylist()
    best = {row["facet"]: row for row in rows if row["rank"] == 1}
    assert best["overall"]["base_rate"] == pytest.approx(0.24, abs=0.01)
    assert best["part"]["label"] == "last"
    (country,) = (
        row for row in rows if (row["facet"], row["label"]) == ("last_name_country", "Mexico")
    )
    assert country["precision"] > 0.5 > 0.1 > country["shuffled"] > country["base_rate"]
    assert country["q_value"] < 1e-20


@pytest.mark.network
@pytest.mark.slow
def test_random_vectors_in_place_of_albert_yield_no_significant_community():
    noise = np.random.default_rng(0).normal(size=real(ALBERT).vectors.shape).astype(np.float32)
    embeddings = Embeddings(noise, real(ALBERT).tokens)
    model = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings))
    tables = names("names_dataset"), places(), wordnet()
    precision = scored(model, *tables)
    assert len(precision["reference"].unique()) == 5
    assert pc.min(precision["p_value"]).as_py() < 1e-5  # so the correction is what holds
    assert not pc.any(precision["significant"]).as_py()
    geography = geographic_order(model, all_labels(tables[:2], model.words), NULL)
    assert min(geography["q_value"].to_pylist()) > 0.05


@pytest.mark.slow
@pytest.mark.network
def test_alberts_years_lie_in_order_as_an_independent_computation_found():
    rows = number_order(albert(), [(1816, 2021)], NULL).to_pylist()
    found = [row["order"] for row in rows if row["group"] == "1816-2021" and row["word_start"]]
    assert found == pytest.approx([0.25, 0.77, 0.87, 0.63, 0.90, 0.96], abs=0.006)


@pytest.mark.slow
@pytest.mark.network
def test_t5_has_the_papers_number_of_case_variants():
    model = ClusteredEmbeddings(real(T5, True), find_hierarchy(real(T5, True), k=[10]))
    (row,) = case_variants(model, NULL).to_pylist()
    assert (row["groups"], row["tokens"]) == (4328, 8887)


@pytest.mark.network
@pytest.mark.slow
def test_gpt2s_known_glitch_tokens_look_undertrained_and_few_others_do():
    gpt2 = real("openai-community/gpt2")
    signs = undertrained_signs(gpt2.vectors, gpt2.kept_ids, unused_rows(gpt2.tokens, 50_257))
    marked = set(gpt2.tokens["token"].take(gpt2.kept_ids[signs["like_unused"][1]]).to_pylist())
    assert {"ĠexternalToEVA", "ĠTheNitrome", "rawdownload"} <= marked
    assert len(marked) < 200
