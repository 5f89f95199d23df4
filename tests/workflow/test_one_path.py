"""Each function takes its target's options, and gives its target's tables."""

import inspect
from dataclasses import fields

import pandas as pd
import pyarrow as pa
import pytest

import conceptatlas as ca
from conceptatlas.alignment.settings import AlignmentSettings
from conceptatlas.auditing.settings import AuditStudy
from conceptatlas.auditing.shortcuts.settings import ShortcutStudy
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.editing.settings import EditStudy
from conceptatlas.embeddings.settings import EmbeddingSettings, SourceSettings
from conceptatlas.evaluation.settings import EvaluationSettings, StabilitySettings
from conceptatlas.health.settings import HealthSettings
from conceptatlas.io.tables import read_table
from conceptatlas.search.settings import SearchSettings
from projects import COMMAND, SETTINGS, configure, run
from shortcut_model import EDIT as EXTENDED_EDIT
from whole import AUDIT, EDIT

OUTSIDE_DATA = SETTINGS["evaluation"] | {"categories": "own.csv", "runs": 2}
# A function is handed its models and threads, and a method of its result saves. Only a workflow
# names its studies and splits a search into jobs.
ONLY_OF_FUNCTIONS = {"tokenizer", "revision", "threads", "hierarchy", "restrict_to"}
ONLY_OF_TARGETS = {"source", "revision", "name", "model", "export", "repair", "shards"}


@pytest.mark.parametrize(
    ("function", "sections", "further"),
    [
        (ca.load_embeddings, [SourceSettings, EmbeddingSettings], ()),
        (ca.find_hierarchy, [HierarchySettings, SearchSettings], ()),
        (ca.evaluate, [EvaluationSettings, StabilitySettings], ()),
        (ca.align, [AlignmentSettings], ["backend"]),
        (ca.check_vocabulary, [HealthSettings], ()),
        (ca.audit, [AuditStudy], ()),
        (ca.edit, [EditStudy], ()),
        (ca.find_shortcuts, [ShortcutStudy], ()),
    ],
)
def test_a_function_and_its_target_take_the_same_options(function, sections, further):
    parameters = inspect.signature(function).parameters.values()
    options = {option.name for option in parameters if option.kind == option.KEYWORD_ONLY}
    keys = {key for section in sections for key in section.model_fields} | {*further}
    options |= {"texts"} if function is ca.find_shortcuts else set()  # which is no option
    assert options - ONLY_OF_FUNCTIONS == keys - ONLY_OF_TARGETS


def tables_of(result):
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    return {name: value for name, value in values.items() if isinstance(value, pa.Table)}


def assert_same(found, stored):
    """A model's sums can round differently on another number of threads."""
    assert found.keys() == stored.keys() and found
    for name in found:
        assert found[name].schema.equals(stored[name].schema), name
        frames = found[name].to_pandas(), stored[name].to_pandas()
        pd.testing.assert_frame_equal(*frames, rtol=1e-3, atol=1e-5, obj=name)


@pytest.fixture
def results(whole_study, monkeypatch):
    monkeypatch.chdir(whole_study)
    return ca.open_results()


def without_model(study):
    return {key: value for key, value in study.items() if key != "model"}


def test_embeddings_hierarchy_and_evaluation(results):
    embeddings = ca.load_embeddings("tiny")
    assert_same(tables_of(embeddings), tables_of(results.embeddings("tiny")))
    assert (embeddings.vectors == results.embeddings("tiny").vectors).all()
    for source, name, approximate in (("tiny", "tiny", False), ("other.txt", "other", True)):
        hierarchy = ca.find_hierarchy(source, k=[8, 4], approximate=approximate)
        assert_same(tables_of(hierarchy), tables_of(results.hierarchy(name)))
        evaluation = ca.evaluate(source, hierarchy=hierarchy, **OUTSIDE_DATA)
        assert_same(tables_of(evaluation), tables_of(results.evaluation(name)))


def test_alignment_and_ranking(results):
    aligned = ca.align("other.txt", "tiny", **SETTINGS["alignment"])
    assert_same(tables_of(aligned), tables_of(results.pair("other", "tiny")))
    ranking = ca.rank_models(["other.txt", "tiny"], categories="own.csv")
    assert_same({"ranking": ranking}, {"ranking": results.ranking()})


def test_health(results):
    health = ca.check_vocabulary("tiny", corpus="more.conll")
    assert_same(tables_of(health), tables_of(results.health("tiny")))
    assert health.provenance["notes"] == results.health("tiny").provenance["notes"]


@pytest.mark.slow
def test_health_asks_a_model_on_the_hub_as_the_function_does(hub, audited, tmp_path):
    hub.publish("lab/remote", audited("causal"))
    configure(tmp_path, ["lab/remote"])
    run([COMMAND, "run", "health"], tmp_path)
    health, stored = ca.check_vocabulary("lab/remote"), ca.open_results(tmp_path).health("remote")
    assert_same(tables_of(health), tables_of(stored))
    assert health.provenance["notes"] == stored.provenance["notes"]
    assert "repeats only" in stored.provenance["notes"][0]


def test_comparison(results):
    compared = ca.compare("tiny", "other.txt", k=[8, 4], **OUTSIDE_DATA)
    assert_same(tables_of(compared), tables_of(results.compare("tiny", "other")))


def test_audit(results, monkeypatch):
    def with_the_projects_levels(embeddings):
        return find_hierarchy(embeddings, k=[8, 4])

    find_hierarchy = ca.find_hierarchy
    monkeypatch.setattr("conceptatlas.api.functions.find_hierarchy", with_the_projects_levels)
    found = ca.audit("tiny", screen=True, **without_model(AUDIT))
    assert_same(tables_of(found), tables_of(results.audit("tiny")))


def test_edit(results):
    names = ("tokens", "scores", "terms", "groups", "texts")
    stored = {name: results.edit("tiny", name) for name in names}
    stored["patches"] = read_table(results.path / "edit/tiny/patches/equalise.parquet")
    assert_same(tables_of(ca.edit("tiny", **without_model(EDIT))), stored)


def test_shortcuts_and_the_edit_of_a_whole_concept(shortcut_study, monkeypatch):
    monkeypatch.chdir(shortcut_study)
    results, found = ca.open_results(), ca.find_shortcuts("model", "texts.csv")
    assert_same(tables_of(found), tables_of(results.shortcuts("model")))
    assert found.headline in " ".join((shortcut_study / "output.txt").read_text().split())
    edited, names = ca.edit("model", **EXTENDED_EDIT), ("members", "tokens", "scores", "terms")
    stored = {name: results.edit("model", name) for name in names}
    assert_same({name: getattr(edited, name) for name in names}, stored)
