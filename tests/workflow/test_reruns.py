"""What the dry run lists after each kind of change to a finished project."""

import os
import shutil
import sys
import time

import pytest
from conceptatlas.fingerprint import library_modules

from projects import configure, copy_checkout, planned, run, snakemake, write_models
from samples import CHECKOUT

TARGETS = ("communities", "evaluation", "alignment")  # the others have tests of their own
STEPS = [
    "read_embeddings",
    "find_neighbours",
    "weigh_graph",
    "split_first_level",
    "build_hierarchy",
]
AFTER_REFERENCES = ["score_references", "name_communities", "list_findings"]
EVALUATION = [*AFTER_REFERENCES, "score_forms", "flag_communities", "measure_stability"]
SUMMARIES = {"collect_alignment", "draw_heatmaps"}
ALIGNMENT = {"align_pair a b", *SUMMARIES}
MATCHING = {"match_pair a b", "collect_matches"}
SCRIPTS = sorted({*(CHECKOUT / "workflow/scripts").glob("*_*.py")})


def of(steps, models="ab"):
    return {f"{step} {model}" for step in steps for model in models}


def from_step(first, *models):
    return of(STEPS[STEPS.index(first) :] + EVALUATION, models) | MATCHING


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = copy_checkout(tmp_path_factory.mktemp("finished"))
    write_models(folder)
    configure(folder, ["a", "b"])
    snakemake(folder, *TARGETS)
    return folder


@pytest.fixture
def project(finished, tmp_path):
    """A copy in another place, which is also a test that moving a project reruns nothing."""
    return shutil.copytree(finished, tmp_path / "project")


def jobs(project):
    return planned(snakemake(project, *TARGETS, "--dry-run"))


def test_a_second_run_does_nothing(project):
    assert "Nothing to be done" in snakemake(project, *TARGETS)


def test_a_new_model_runs_only_its_own_jobs_its_pairs_and_the_summaries(project):
    configure(project, ["c.txt", "b", "a"])
    pairs = of(["align_pair a", "align_pair b", "match_pair a", "match_pair b"], "c")
    assert jobs(project) == of(STEPS + EVALUATION, "c") | pairs | SUMMARIES | {"collect_matches"}


def test_removing_a_model_redoes_only_the_summaries(project):
    configure(project, ["a"])
    assert jobs(project) == SUMMARIES | {"collect_matches"}


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        ({"hierarchy": {"seed": 1}}, from_step("split_first_level", "a", "b")),
        ({"hierarchy": {"algorithm": "leiden"}}, from_step("split_first_level", "a", "b")),
        ({"hierarchy": {"k": [20, 10, 5]}}, from_step("build_hierarchy", "a", "b")),
        ({"hierarchy": {"k": [30, 6]}}, from_step("find_neighbours", "a", "b")),
        ({"hierarchy": {"consensus_runs": 5}}, from_step("build_hierarchy", "a", "b")),
        ({"evaluation": {"names": "faker"}}, of(AFTER_REFERENCES) | {"reduce_names faker"}),
        ({"evaluation": {"number_ranges": [[1, 50]]}}, of(["score_forms"])),
        ({"stability": {"runs": 3}}, of(["measure_stability", "list_findings"])),
        ({"naming": {"model": "lab/chat"}}, of(["suggest_names"]) | {"download_namer"}),
        ({"alignment": {"k": [5]}}, ALIGNMENT),
        (
            {"embeddings": {"keep_special": True}},
            from_step("read_embeddings", "a", "b") | ALIGNMENT,
        ),
        ({"search": {"backend": "faiss_cpu"}, "hierarchy": {"seed": 0, "resolution": 1}}, set()),
    ],
)
def test_a_setting_reruns_just_what_depends_on_it(project, sections, expected):
    configure(project, ["a", "b"], **sections)
    assert jobs(project) == expected


def test_one_models_own_setting_leaves_the_other_alone(project):
    configure(project, [{"source": "a"}, {"source": "b", "hierarchy": {"seed": 5}}])
    assert jobs(project) == from_step("split_first_level", "b")


def test_a_changed_checkpoint_reruns_its_model(project):
    shutil.copy(project / "a/model.safetensors", project / "b/model.safetensors")
    assert jobs(project) == from_step("read_embeddings", "b") | ALIGNMENT


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("conceptatlas/communities/louvain.py", from_step("split_first_level", "a", "b")),
        ("conceptatlas/communities/fuzzy.py", from_step("weigh_graph", "a", "b")),
        ("conceptatlas/communities/tree.py", from_step("build_hierarchy", "a", "b")),
        ("conceptatlas/search/ranking.py", from_step("find_neighbours", "a", "b") | ALIGNMENT),
        ("conceptatlas/evaluation/geography.py", of(AFTER_REFERENCES)),
        ("conceptatlas/alignment/overlap.py", ALIGNMENT),
        ("conceptatlas/alignment/heatmap.py", {"draw_heatmaps"}),
        ("scripts/collect_alignment.py", SUMMARIES),
        ("conceptatlas/config.py", set()),
    ],
)
def test_a_change_of_code_reruns_just_its_stage(project, file, expected):
    with (project / "workflow" / file).open("a") as source:
        source.write("\nCHANGED = True\n")
    assert jobs(project) == expected


def test_new_dates_comments_and_docstrings_rerun_nothing(project):
    for file in (project / "workflow").rglob("*.py"):
        file.write_text(file.read_text().replace('"""', '"""Reworded. ', 1) + "\n# a comment\n")
    later = time.time() + 60
    for file in [*(project / "workflow").rglob("*"), *(project / "envs").iterdir()]:
        os.utime(file, (later, later))
    assert jobs(project) == set()


def test_the_fingerprint_covers_every_module_that_a_script_really_imports():
    listing = """
import importlib, sys
for script in sys.argv[1:]:
    importlib.import_module(script)
    ours = {name: sys.modules.pop(name) for name in list(sys.modules) if "conceptatlas" in name}
    print(*(name for name, module in ours.items() if not hasattr(module, "__path__")))
"""
    command = [sys.executable, "-c", listing, *(script.stem for script in SCRIPTS)]
    lines = run(command, SCRIPTS[0].parent).splitlines()
    for script, line in zip(SCRIPTS, lines, strict=True):
        assert set() < set(line.split()) <= library_modules(script), script.stem
