import re
from typing import get_args

import pytest
import yaml

import conceptatlas
from conceptatlas import ConceptAtlasError
from conceptatlas.auditing.settings import AuditStudy
from conceptatlas.auditing.shortcuts.settings import ShortcutStudy
from conceptatlas.communities.settings import AlgorithmName
from conceptatlas.datasets.settings import CategoryFile, CorpusSource, DataSource
from conceptatlas.debias.settings import Experiment, FineTuningSettings, Group
from conceptatlas.editing.settings import EditStudy
from conceptatlas.layers.settings import Extension, Probe, Study
from conceptatlas.pipeline.config import Plan
from conceptatlas.pipeline.config_file import has_settings
from conceptatlas.pipeline.schema import Config, ModelEntry
from conceptatlas.scoring.settings import BiasSettings
from conceptatlas.scoring.tasks import TASKS
from conceptatlas.search.settings import BackendName
from conceptatlas.tasks.settings import Benchmark, TaskStudy
from samples import CHECKOUT


@pytest.fixture(autouse=True)
def local_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("glove.6B.50d.txt.gz", "cc.en.300.BIN", "my vectors.npy", "=1+1.txt"):
        (tmp_path / name).touch()
    (tmp_path / "run-3.1.bin").mkdir()


def experiment(keys, section=""):
    one = "{name: e, groups: [{words: [a], add: [a]}], " + keys + "}"
    return "{models: [a/x], debias: {experiments: [" + one + "], " + section + "}}"


def plan(text):
    return Plan(yaml.safe_load(text))


def test_default_names():
    sources = ["meta-llama/Llama-3.1-8B", "gpt2", "glove.6B.50d.txt.gz", "./cc.en.300.BIN"]
    names = Plan({"models": [*sources, "my vectors.npy", "run-3.1.bin/"]}).names
    assert names == [
        "Llama-3.1-8B",
        "gpt2",
        "glove.6B.50d",
        "cc.en.300",
        "my vectors",
        "run-3.1.bin",
    ]


def test_a_model_inherits_the_shared_settings_that_it_does_not_set():
    models = plan("""
        hierarchy: {k: [50, 6], seed: 7}
        alignment:
        models: [a/x, {source: a/x, name: y, hierarchy: {seed: 0}, embeddings: {keep_special: on}}]
    """).models
    assert [
        (m.hierarchy.k, m.hierarchy.seed, m.embeddings.keep_special) for m in models.values()
    ] == [
        ((50, 6), 7, False),
        ((50, 6), 0, True),
    ]


def test_choices_in_any_case_and_names_with_combining_accents():
    checked = plan("""
        search: {backend: FAISS-GPU}
        models: [{source: a/x, name: "cafe\u0301", hierarchy: {algorithm: Leiden}}]
    """)
    assert checked.config.search.backend == "faiss_gpu"
    assert checked.models["cafe\u0301"].hierarchy.algorithm == "leiden"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"models:\n  - a/x\n - a/y\n", "config.yaml, line 3: "),
        (b"hierarchy:\n\tseed: 1\n", "config.yaml, line 2: "),
        (b"models:\n  - source: a/x\n    source: a/y\n", "line 3: 'source' is given twice"),
        ("models: [a/x]".encode("utf-16"), "Save it as UTF-8"),
        (b"a: " + b"[" * 3000 + b"]" * 3000, "nested more than 30 deep"),
        (b"a: &a [*a]", "nested more than 30 deep"),
        (
            b"a0: &a0 [1]\n"
            + b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(9)),
            "once its aliases are written out",
        ),
    ],
)
def test_a_broken_config_file_gets_its_line(tmp_path, content, message):
    (tmp_path / "config.yaml").write_bytes(content)
    with pytest.raises(ConceptAtlasError, match=message):
        has_settings(tmp_path / "config.yaml")


def test_pairs_do_not_depend_on_the_order_of_the_list():
    assert plan("models: [o/c, o/a, o/b]").pairs == [("a", "b"), ("a", "c"), ("b", "c")]


@pytest.mark.parametrize(("other", "name"), [("x", "x"), ("a/x", "x"), ("a/unlisted", "unlisted")])
def test_restrict_to_takes_a_name_or_a_source(other, name):
    checked = plan(f"models: [a/x, {{source: a/y, restrict_to: {other}}}]")
    assert checked.models["y"].restrict_to == name
    assert name in checked.models
    assert checked.names == ["x", "y"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("modles: [a/x]", "Unknown key 'modles'. Did you mean 'models'?"),
        ("Models: [a/x]", "Did you mean 'models'?"),
        ("hierarchy: {sead: 1}", "Unknown key 'hierarchy.sead'. Did you mean 'seed'?"),
        ("seed: 1", "Did you mean 'seed' indented under 'hierarchy'?"),
        ("search: {zzz: 1}", "The keys here are: shards, approximate, probes, backend."),
        ("models: [{source: a/x, revison: b}]", "'models[0].revison'. Did you mean 'revision'?"),
        (
            "models: [{source: a/x, hierarchy: {K: 5}}]",
            "'models[0].hierarchy.K'. Did you mean 'k'?",
        ),
        ("models: [{name: x}]", "The key 'models[0].source' is missing"),
        ("models: [{source: a/x, revision: 1234}]", "Put the value in quotes"),
        ("models: {x: a/x}", "is not a list"),
        ("models: [a/x, null]", "The key 'models[1].source' is missing"),
        ("hierarchy: {algorithm: lieden}", "Did you mean 'leiden'?"),
        ("search: {backend: faiss-gp}", "Did you mean 'faiss_gpu'?"),
        ("hierarchy: {k: [6, 12]}", "hierarchy.k: [6, 12] must fall"),
        ("hierarchy: {k: [5000]}", "hierarchy.k[0]: Input should be less than or equal to 1024"),
        ("hierarchy: {seed: yes}", "hierarchy.seed: give a number"),
        ("hierarchy: {algorithm: leiden, max_levels: 2}", "leiden has no max_levels"),
        ("hierarchy: 5", "hierarchy: 5 is not a section"),
        ("alignment: {k: []}", "give at least one k"),
        ("hierarchy: {consensus_runs: 1}", "hierarchy.consensus_runs: Input should be greater"),
        ("evaluation: {names: fakr}", "Did you mean 'faker'?"),
        ("evaluation: {number_ranges: [[9, 1]]}", "[9, 1] must rise"),
        ("evaluation: {categories: [{path: a.csv, shet: x}]}", "Did you mean 'sheet'?"),
        ("{models: [a/x], evaluation: {categories: gone.csv}}", "there is no file"),
        ("{models: [a/x], evaluation: {wordnet: gone}}", "Install Debian's wordnet-base"),
        (
            "{models: [a/x], evaluation: {categories: {path: '=1+1.txt', name: Names}}}",
            "the name 'Names' is taken",
        ),
        ("{models: [a/x], hierarchy: {k: 50}, naming: {model: a/m, k: 7}}", "has the levels [50]"),
        ("naming: {url: 'http://localhost:1/v1'}", "add 'model'"),
        ("naming: {model: m, url: 'localhost:1'}", "must be a web address"),
        ("naming: {model: m, url: 'http://me:pw@localhost/'}", "must hold no user, password"),
        ("naming: {model: m, url: 'http://localhost', api_key_variable: sk-1}", "not the key"),
        (experiment("model: y"), "'y', which is not listed"),
        (experiment("model: x, methods: [leace, lease]"), "Did you mean 'leace'?"),
        (experiment("model: x, strengths: []"), "strengths: the list is empty"),
        (experiment("model: x, midpoint_k: 7"), "asks for k = 7"),
        (experiment("model: x, fine_tune: [resample-2]"), "the edits are: resample-1"),
        (experiment("model: x", "fine_tuning: {seeds: 9}"), "exceeds the 5 seeds"),
        (experiment("model: x", "fine_tuning: {test: none}"), "needs 'train' and 'test'"),
        (experiment("model: x", "bias: {bbq: [Religon]}"), "Did you mean 'Religion'?"),
        (experiment("model: x", "bias: {prompt: '{answer} {context}'}"), "a prompt needs"),
        ("models:", "No model is configured"),
        ("models: [a/x, b/X]", "Two models are named 'X': a/x and b/X"),
        ("models: [{source: a/x, name: ../up}]", "cannot name a model"),
        ("models: ['=1+1.txt']", "cannot name a model"),
        ("models: [data/glove.txt]", "is no file or folder"),
        ("models: ['https://huggingface.co/a/x']", "is a web address"),
        ("models: [{source: cc.en.300.BIN, revision: v1}]", "takes no 'revision'"),
        ("models: [{source: my vectors.npy, tokens: gone.txt}]", "are missing"),
        ("models: [a/albert, {source: a/y, restrict_to: albret}]", "Did you mean 'albert'?"),
        ("models: [{source: a/x, restrict_to: y}, {source: a/y, restrict_to: x}]", "x -> y -> x"),
    ],
)
def test_a_mistake_names_its_key_and_its_fix(text, message):
    with pytest.raises(ConceptAtlasError, match=re.escape(message)):
        plan(text)


def test_a_mistake_in_a_shared_section_is_reported_once():
    with pytest.raises(ConceptAtlasError) as refusal:
        plan("{models: [a/x, a/y], hierarchy: {sead: 1}}")
    assert str(refusal.value).count("sead") == 1


def test_the_shipped_configs_are_valid():
    assert plan((CHECKOUT / "config.yaml").read_text()).names == [
        "albert-base-v2",
        "gpt2",
        "distilbert-sst2",
    ]
    paper = plan((CHECKOUT / "workflow/presets/paper.yaml").read_text())
    for preset in (CHECKOUT / "workflow/presets").iterdir():
        checked = plan(preset.read_text())
        stages = (checked.debias, checked.layers, *checked.tasks.values())
        downloads = any(file.is_download for stage in stages for file in stage.files)
        assert downloads == (preset.stem != "full")
    assert set(paper.tasks["frozen"].benchmarks) == TASKS.keys() - {"cola"}
    assert paper.config.debias.fine_tuning.epochs == 5
    assert {model.hierarchy.max_levels for model in paper.models.values()} == {2}
    assert {tuple(sorted(entry.pair)) for entry in paper.config.published_alignment} < {
        *paper.pairs
    }


@pytest.mark.parametrize(
    ("section", "keys", "message"),
    [
        ("layers", "model: y", "layer study 'y' is for the model 'y', which is not listed"),
        ("layers", "model: x, corpus: absent.txt", "layers: there is no file"),
        ("layers", "model: x, edits: [e]", "x has no edit 'e'"),
        ("layers", "model: x, max_occurrences: 2000000", "use the method kmeans"),
        ("layers", "model: x, neurons: [{name: n}]", "'label', 'tag' or 'words'"),
        ("layers", "model: x, extend: {txet: a}", "Did you mean 'text'"),
        ("layers", "model: x}, {model: a/x", "Two studies are named 'x'"),
        ("tasks", "model: x, benchmarks: [mprc]", "Did you mean 'mrpc'"),
        ("tasks", "model: x, benchmarks: [sst, SST-2]", "listed twice"),
        ("tasks", "model: x, benchmarks: [{task: rte, dev: demo}]", "rte needs its 'dev'"),
        ("tasks", "model: x, midpoint_k: 7", "has the levels"),
    ],
)
def test_a_wrong_study_is_refused_before_any_job(section, keys, message):
    with pytest.raises(ConceptAtlasError, match=message):
        plan(f"{{models: [a/x], {section}: {{studies: [{{{keys}}}]}}}}")


def test_a_benchmarks_training_wins_over_the_studys_and_that_over_the_tasks():
    own = {"task": "SQuAD 2.0", "training": {"epochs": 5}}
    study = TaskStudy.parse(
        {"model": "x", "benchmarks": own, "training": {"epochs": 1, "batch_size": 8}}
    )
    found = study.training_of(study.benchmarks[0])
    assert (found.epochs, found.batch_size, found.max_length, found.learning_rate) == (
        5,
        8,
        384,
        2e-5,
    )


def test_the_docs_list_the_whole_public_surface():
    sections = {name: value for name, value in Config() if not isinstance(value, tuple)}
    keys = [f"{name}.{key}" for name, section in sections.items() for key, _ in section]
    choices = [*get_args(AlgorithmName), *get_args(BackendName)]
    page = (CHECKOUT / "docs/configuration.md").read_text()
    assert [
        key
        for key in (
            *keys,
            *(Config.model_fields.keys() - sections.keys()),
            *ModelEntry.model_fields,
            *choices,
        )
        if f"`{key}`" not in page
    ] == []
    nested = (CategoryFile, Experiment, Group, BiasSettings, FineTuningSettings, DataSource)
    nested += (
        TaskStudy,
        Benchmark,
        Study,
        CorpusSource,
        Extension,
        Probe,
        AuditStudy,
        EditStudy,
        ShortcutStudy,
    )
    for name in ("audit", "shortcuts", "edit", "debias", "tasks", "layers", "annotation"):
        page += (CHECKOUT / f"docs/{name}.md").read_text()
    assert [task for task in TASKS if f"`{task}`" not in page] == []
    assert [
        key for section in nested for key in section.model_fields if f"`{key}`" not in page
    ] == []
    page = (CHECKOUT / "docs/python.md").read_text()
    assert [name for name in conceptatlas.__all__ if f"`{name}" not in page] == []
