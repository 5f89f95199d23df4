"""What the dry run lists after each kind of change to a finished project."""

import json
import os
import shutil

import pytest

from projects import COMMAND, configure, copy_checkout, planned, run, snakemake, write_models

TARGETS = ("communities", "evaluation", "alignment")  # the others have tests of their own
STEPS = ["read_embeddings", "find_neighbours", "weigh_graph", "build_hierarchy"]
AFTER_REFERENCES = ["evaluate_model"]
AFTER_SEEDS = EVALUATION = ["measure_stability", "evaluate_model"]
SUMMARIES = {"collect_alignment"}
ALIGNMENT = {"align_pair a b", *SUMMARIES}
MATCHING = {"match_pair a b", "collect_matches"}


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
    """Return what would run, which must be the same without Snakemake's records."""
    with_records = planned(snakemake(project, *TARGETS, "--dry-run"))
    shutil.rmtree(project / ".snakemake")
    assert planned(snakemake(project, *TARGETS, "--dry-run")) == with_records
    return with_records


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
        ({"hierarchy": {"seed": 1}}, from_step("build_hierarchy", "a", "b")),
        ({"hierarchy": {"k": [20, 10, 5]}}, from_step("build_hierarchy", "a", "b")),
        ({"hierarchy": {"k": [30, 6]}}, from_step("find_neighbours", "a", "b")),
        ({"evaluation": {"names": "faker"}}, of(AFTER_REFERENCES) | {"read_reference names-faker"}),
        ({"evaluation": {"number_ranges": [[1, 50]]}}, of(AFTER_REFERENCES)),
        ({"stability": {"runs": 3}}, of(AFTER_SEEDS) | MATCHING),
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
    assert jobs(project) == from_step("build_hierarchy", "b")


def test_a_checkpoint_that_is_replaced_by_an_older_one_reruns_its_model(project):
    shutil.copy(project / "a/model.safetensors", project / "b/model.safetensors")
    os.utime(project / "b/model.safetensors", (1e9, 1e9))
    assert jobs(project) == from_step("read_embeddings", "b") | ALIGNMENT


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("build_hierarchy", from_step("build_hierarchy", "a", "b")),
        ("evaluate_model", of(AFTER_REFERENCES)),
        ("align_pair", ALIGNMENT),
        pytest.param("weigh_graph", from_step("weigh_graph", "a", "b"), marks=pytest.mark.slow),
        pytest.param("collect_alignment", SUMMARIES, marks=pytest.mark.slow),
    ],
)
def test_a_new_version_reruns_just_its_step_and_what_follows(project, step, expected):
    with (project / "workflow/conceptatlas/pipeline/steps.py").open("a") as source:
        source.write(f"\nSTEPS['{step}'] = STEPS['{step}']._replace(version=99)\n")
    assert jobs(project) == expected


def test_renamed_moved_or_reworded_code_reruns_nothing(project):
    library = project / "workflow/conceptatlas"
    (library / "communities/fuzzy.py").rename(library / "communities/weights.py")
    for file in (project / "workflow").rglob("*.py"):
        code = file.read_text().replace("communities.fuzzy", "communities.weights")
        file.write_text(code.replace("unit_rows", "directions_of") + "\nCHANGED = True\n")
    assert jobs(project) == set()


@pytest.mark.slow
def test_a_setting_that_is_changed_back_reruns_only_if_it_ran(project):
    for did_run, expected in ((False, set()), (True, of(AFTER_SEEDS) | MATCHING)):
        configure(project, ["a", "b"], stability={"runs": 1})
        snakemake(project, "evaluation", *[] if did_run else ["--dry-run"])
        configure(project, ["a", "b"])
        assert jobs(project) == expected


def test_working_files_may_be_deleted(project):
    shutil.rmtree(project / "results/models/a/work")
    assert jobs(project) == set()


@pytest.mark.slow
def test_touch_keeps_results_that_have_no_stamp_until_a_setting_changes(project):
    for folder in ("results/stamps", ".snakemake"):
        shutil.rmtree(project / folder)
    assert jobs(project) == from_step("read_embeddings", "a", "b") | ALIGNMENT
    snakemake(project, *TARGETS, "--touch")
    assert planned(snakemake(project, *TARGETS, "--dry-run")) == set()
    configure(project, ["a", "b"], alignment={"k": [3, 10], "ignore_case": True})
    assert planned(snakemake(project, *TARGETS, "--dry-run")) == ALIGNMENT


def test_touch_leaves_a_job_due_whose_stamp_has_other_settings(project):
    configure(project, ["a", {"source": "b", "hierarchy": {"seed": 3}}])
    output = run([COMMAND, "run", "communities", "--touch"], project)
    assert "build_hierarchy/b is still out of date" in output and "b: 300 tokens" not in output
    assert jobs(project) == from_step("build_hierarchy", "b")


def test_a_job_that_did_not_end_runs_again(project):
    stamp = project / "results/stamps/collect_alignment.json"
    outputs = json.loads(stamp.read_text())["outputs"]
    stamp.write_text(json.dumps({"wildcards": {}, "outputs": outputs}))
    assert jobs(project) == SUMMARIES
