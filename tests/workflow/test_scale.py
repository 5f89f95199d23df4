"""Shards, shared searches, approximate search, and what a job asks the scheduler for."""

import json
import re
from collections import Counter

import pytest

from conceptatlas import align, find_hierarchy, open_results
from conceptatlas.pipeline.sizes import Cost, search_cost, threads_for
from conceptatlas.pipeline.steps import STEPS
from projects import configure, copy_checkout, planned, snakemake, write_models

GPU_RULES = {
    *("swap_terms", "screen_communities", "fit_edit", "prove_edit"),
    *("find_neighbours", "align_pair", "verify_vocabulary"),
    *("score_unedited", "score_patches", "tune_tagger", "score_tuned"),
    *("measure_loss", "extract_layers"),
}


@pytest.fixture
def project(tmp_path):
    folder = copy_checkout(tmp_path / "project")
    write_models(folder)
    return folder


@pytest.mark.slow
def test_shards_and_an_approximate_search(project):
    roughly = {"source": "b", "search": {"approximate": True, "shards": 1, "probes": 1}}
    configure(project, ["a", roughly], search={"shards": 3, "backend": "cpu"})
    jobs = planned(snakemake(project, "communities"))
    assert {job for job in jobs if "neighbours" in job} == {
        "approximate_neighbours b",
        *(f"find_neighbours a -{at}-of-3" for at in (1, 2, 3)),
    }
    sharded, rough = map(open_results(project).hierarchy, "ab")
    assert sharded.communities.equals(find_hierarchy(project / "a", k=[20, 6]).communities)
    assert "approximate_search" not in sharded.provenance
    expected = find_hierarchy(project / "b", k=[20, 6], approximate=True, probes=1)
    assert rough.communities.equals(expected.communities)
    assert rough.provenance["approximate_search"] == expected.provenance["approximate_search"]


@pytest.mark.slow
def test_models_with_one_vocabulary_are_searched_once(project):
    configure(project, ["a", "b", "c.txt"])
    output = snakemake(project, "alignment")
    assert sorted(re.findall(r"searching 300 tokens of (\w)", output)) == ["a", "b", "c"]
    for first, second in (("a", "b"), ("a", "c.txt"), ("b", "c.txt")):
        expected = align(project / first, project / second, k=[3, 10])
        assert open_results(project).pair(first, second[0]).tokens.equals(expected.tokens)


def requests(project, *arguments):
    output = snakemake(project, "--dry-run", *arguments)
    found = re.findall(r"^ *(?:local)?rule (\w+):\n(?: +.*\n)*? +resources: (.*)", output, re.M)
    return {rule: dict(re.findall(r"(\w+)=([^,]+)", given)) for rule, given in found}


def test_a_request_follows_the_size_of_the_table(project):
    configure(project, ["a"])
    small = requests(project, "evaluation")["find_neighbours"]
    counts = project / "results/models/a/work/size.json"
    counts.parent.mkdir(parents=True)
    (log := project / "results/logs/read_embeddings/a.log").parent.mkdir(parents=True)
    log.touch()
    counts.write_text(json.dumps({"rows": 128256, "tokens": 128256, "width": 8192}))
    large = requests(project, "evaluation")["find_neighbours"]
    table_mb = 128256 * 8192 * 4 / 1e6
    assert int(small["mem_mb"]) < 1500 < table_mb < int(large["mem_mb"]) < 2 * table_mb
    assert int(small["runtime"]) <= 5 < 20 < int(large["runtime"])


def test_each_retry_doubles_a_request():
    cost = search_cost(50_000, 768, 100, 1, 2)
    for request in (cost.memory, cost.minutes):
        first, second, third = map(request, (1, 2, 3))
        assert (second, third) == (2 * first, 4 * first)


@pytest.mark.parametrize(("profile", "expected"), [("slurm", set()), ("slurm-gpu", GPU_RULES)])
def test_a_profile_gives_gpus_to_search_and_models_alone(tmp_path, profile, expected):
    asked = requests(copy_checkout(tmp_path), "--profile", f"workflow/profiles/{profile}")
    assert {rule for rule, given in asked.items() if "gpu" in given} == expected
    assert all(
        "runtime" in given
        for rule, given in asked.items()
        if rule in STEPS and "download" not in rule
    )


@pytest.mark.slow
def test_the_papers_preset_plans_its_tables(tmp_path):
    preset = "workflow/presets/paper.yaml"
    jobs = planned(snakemake(copy_checkout(tmp_path), "-n", "--configfile", preset))
    rules = Counter(job.split()[0] for job in jobs)
    assert (rules["publish_model"], rules["align_pair"], rules["judge_experiment"]) == (13, 78, 4)
    assert (rules["tune_task"], rules["extract_layers"]) == (2 * 17 * 3 * 3, 0)


def test_a_config_that_replaces_the_models_drops_the_default_studies(tmp_path):
    (copy_checkout(tmp_path) / "own.yaml").write_text("{models: [a/x], debias: {experiments: []}}")
    output = snakemake(tmp_path, "-n", "--configfile", "own.yaml")
    assert "layer study 'albert-base-v2' is left out" in output


@pytest.mark.slow
def test_the_full_preset_plans_more_of_every_study(tmp_path):
    quick = planned(snakemake(copy_checkout(tmp_path), "-n"))
    full = planned(snakemake(tmp_path, "-n", "--configfile", "workflow/presets/full.yaml"))
    assert quick < full
    added = {job.split()[0] for job in full} - {job.split()[0] for job in quick}
    assert added == {"learn_patches", "export_model", "probe_neurons", "check_vocabulary"}


def test_only_a_small_job_gives_up_its_threads_and_only_to_jobs_that_wait():
    small, long, large = Cost(1e9, 100), Cost(1e9, 1000), Cost(1e10, 100)
    assert [threads_for("swap_terms", cost, 30) for cost in (small, long, large)] == [1, 16, 16]
    assert threads_for("swap_terms", small, 2) == 16
