"""What the dry run lists after each kind of change to a finished project."""

import json
import os
import shutil
import time

import pytest

from projects import configure, copy_checkout, planned, snakemake, write_models

TARGETS = ("communities", "evaluation", "alignment")  # the others have tests of their own
STEPS = [
    "read_embeddings",
    "find_neighbours",
    "weigh_graph",
    "split_first_level",
    "build_hierarchy",
]
AFTER_SEEDS = ["measure_stability", "score_cores", "list_findings"]
AFTER_REFERENCES = ["score_references", "name_communities", "score_cores", "list_findings"]
EVALUATION = [*AFTER_REFERENCES, "score_forms", "flag_communities", "measure_stability"]
SUMMARIES = {"collect_alignment", "draw_heatmaps"}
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
    assert jobs(project) == from_step("split_first_level", "b")


def test_a_changed_checkpoint_reruns_its_model(project):
    shutil.copy(project / "a/model.safetensors", project / "b/model.safetensors")
    assert jobs(project) == from_step("read_embeddings", "b") | ALIGNMENT


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("split_first_level", from_step("split_first_level", "a", "b")),
        ("weigh_graph", from_step("weigh_graph", "a", "b")),
        ("score_references", of(AFTER_REFERENCES)),
        ("align_pair", ALIGNMENT),
        ("draw_heatmaps", {"draw_heatmaps"}),
    ],
)
def test_a_new_version_reruns_just_its_step_and_what_follows(project, step, expected):
    with (project / "workflow/conceptatlas/pipeline/steps.py").open("a") as source:
        source.write(f"\nSTEPS['{step}'] = STEPS['{step}']._replace(version=99)\n")
    assert jobs(project) == expected


def test_renamed_moved_or_reworded_code_and_new_dates_rerun_nothing(project):
    library = project / "workflow/conceptatlas"
    (library / "communities/fuzzy.py").rename(library / "communities/weights.py")
    for file in (project / "workflow").rglob("*.py"):
        code = file.read_text().replace("communities.fuzzy", "communities.weights")
        file.write_text(code.replace("unit_rows", "directions_of") + "\nCHANGED = True\n")
    templates = project / "workflow/rules/templates.smk"
    templates.write_text(
        templates.read_text().replace('"{params.launch}', '"true && {params.launch}')
    )
    for age, file in enumerate(sorted(project.rglob("*"))):
        os.utime(file, (time.time() + age % 7 * 60,) * 2)
    assert jobs(project) == set()


def test_a_copy_without_snakemakes_records_follows_the_config(project):
    shutil.rmtree(project / ".snakemake")
    assert jobs(project) == set()
    configure(project, ["a", "b"], stability={"runs": 3})
    assert jobs(project) == of(AFTER_SEEDS) | MATCHING


def test_working_files_may_be_deleted(project):
    shutil.rmtree(project / "results/models/a/work")
    assert jobs(project) == set()


def test_results_without_receipts_are_announced_and_can_be_kept(project):
    shutil.rmtree(project / "results/receipts")
    output = snakemake(project, *TARGETS, "--dry-run")
    assert output.index("run once with --touch") < output.index("rule ")
    assert planned(output) == from_step("read_embeddings", "a", "b") | ALIGNMENT
    snakemake(project, *TARGETS, "--touch")
    assert jobs(project) == set()


def test_a_job_whose_inputs_come_out_the_same_keeps_its_results(project):
    receipt = project / "results/receipts/read_embeddings/a.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | {"version": 0}))
    before = (project / "results/models/a/hierarchy.parquet").read_bytes()
    snakemake(project, "communities")
    logs = {step: (project / f"results/logs/{step}/a.log").read_text() for step in STEPS}
    assert [step for step in STEPS if "results are kept" not in logs[step]] == ["read_embeddings"]
    assert (project / "results/models/a/hierarchy.parquet").read_bytes() == before
    assert not jobs(project)
