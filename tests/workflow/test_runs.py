"""Whole runs of the workflow, on tiny models."""

import re
import sys

import networkx as nx
import pytest

from conceptatlas import align, find_hierarchy, open_results
from conceptatlas.io.tables import provenance, read_table
from projects import COMMAND, configure, copy_checkout, planned, run, snakemake, write_models
from samples import CHECKOUT, column


@pytest.fixture
def project(tmp_path):
    folder = copy_checkout(tmp_path / "a project's $HOME")
    write_models(folder)
    return folder


@pytest.mark.slow
def test_a_run_over_every_kind_of_source(project, hub):
    hub.publish("lab/remote", project / "b")
    restricted = {"source": "c.txt", "name": "c (small)", "restrict_to": "lab/remote"}
    configure(project, ["lab/remote", restricted, "lone.txt"])
    with (project / "config.yaml").open("a") as config:
        config.write("published_alignment: [{pair: [remote, c (small)], scores: {10: 0.5, 7: 1}}]")
    output = snakemake(project, "evaluation", "alignment", "graphml", "report")
    assert f"The results are in {project / 'results'}" in output
    assert "[remote] search back end: " in output

    results = open_results(project)
    expected = find_hierarchy(project / "b", k=[20, 6])
    assert results.hierarchy("remote").communities.equals(expected.communities)
    assert results.hierarchy("remote").tree.equals(expected.tree)
    assert results.hierarchy("remote").provenance["model"]["revision"] == "a" * 40
    assert column(results.embeddings("c (small)"), "excluded") == [None] * 300

    expected = align(project / "c.txt", project / "b", k=[3, 10])
    assert results.pair("remote", "c (small)").tokens.equals(expected.tokens)
    scores = results.alignment().to_pylist()
    assert [row["note"] is None for row in scores] == [False, False, True, True, False, False]
    matrix = (results.path / "alignment/matrix_k10.csv").read_text().splitlines()
    assert matrix[1] == f"remote,1.000000,{scores[3]['alignment']:.6f},"
    assert (results.path / "alignment/published.csv").read_text().splitlines()[1:] == [
        f"c (small),remote,10,{scores[3]['alignment']:.6f},0.500000,300,"
    ]
    assert (results.path / "alignment/heatmap_k3.pdf").read_bytes().startswith(b"%PDF")
    assert nx.is_arborescence(nx.read_graphml(results.path / "models/lone/tree.graphml"))
    assert len(nx.read_graphml(results.path / "models/lone/graph.graphml")) == 300
    for path in results.path.rglob("*.parquet"):
        assert {"conceptatlas", "numpy"} <= provenance(read_table(path))["packages"].keys()

    hub.requests.clear()
    snakemake(project, "results/models/remote/tokens.parquet", "--forceall")
    assert hub.requests == []


def test_a_single_model_makes_empty_summaries(project):
    configure(project, ["a"])
    snakemake(project, "alignment")
    assert read_table(project / "results/alignment/alignment.parquet").num_rows == 0
    assert (project / "results/alignment/matrix_k3.csv").read_text() == "model,a\na,1.000000\n"


def test_debias_without_an_experiment_says_so(project):
    configure(project, ["a"])
    assert "There is no experiment to run" in snakemake(project, "debias", "--dry-run")


def test_a_misspelt_key_fails_before_any_job(project):
    configure(project, ["a"], hierarchy={"algoritm": "leiden"})
    output = snakemake(project, succeeds=False)
    assert "Unknown key 'hierarchy.algoritm'. Did you mean 'algorithm'?" in output
    assert "Traceback" not in output
    assert not (project / "results").exists()


def test_a_key_given_twice_is_not_dropped_in_silence(project):
    (project / "config.yaml").write_text("models: [a]\nhierarchy: {seed: 1}\nmodels: [b]\n")
    assert "line 3: 'models' is given twice" in snakemake(project, "-n", succeeds=False)


def test_braces_in_a_path_are_explained(project):
    (project / "a").rename(project / "{run}")
    configure(project, [{"source": "{run}", "name": "a"}])
    assert "Rename it, or give a link" in snakemake(project, "-n", succeeds=False)


def test_a_broken_file_is_explained_and_leaves_no_output(project):
    with (project / "c.txt").open("a") as file:
        file.write("cut 0.5\n")
    configure(project, ["c.txt"])
    output = snakemake(project, "communities", succeeds=False)
    log = (project / "results/logs/read_embeddings/c.log").read_text()
    assert all("c.txt, line 301: expected a token and 16 values" in text for text in (output, log))
    assert "line 301" in output.rpartition("results/logs/read_embeddings/c.log:")[2]
    assert "Traceback" not in output + log
    assert not list(project.glob("results/models/c/*"))


def test_parsing_the_workflow_imports_nothing_heavy():
    check = (
        "import sys, conceptatlas.cli, conceptatlas.pipeline.outputs\n"
        "import conceptatlas.pipeline.progress\n"
        "print(*{'numpy', 'numba', 'pyarrow', 'torch', 'huggingface_hub'} & set(sys.modules))"
    )
    assert run([sys.executable, "-c", check], CHECKOUT).strip() == ""


def test_init_writes_a_config_once(tmp_path):
    run([COMMAND, "init", "--dir", "new", "--model", "lab/x", "--model", "lab/y"], tmp_path)
    jobs = planned(run([COMMAND, "run", "alignment", "-n"], tmp_path / "new"))
    assert {"download_model x", "align_pair x y"} <= jobs
    assert not any("albert" in job or "hierarchy" in job for job in jobs)
    before = (tmp_path / "new/config.yaml").read_text()
    assert "exists already" in run([COMMAND, "init"], tmp_path / "new", succeeds=False)
    assert (tmp_path / "new/config.yaml").read_text() == before


def test_model_replaces_the_list_and_other_options_reach_snakemake(project):
    configure(project, ["a", "b"])
    arguments = ["--model", "c.txt", "communities", "-np", "--config", "hierarchy={seed: 9}"]
    output = run([COMMAND, "run", *arguments], project)
    assert {job.split()[1] for job in planned(output)} == {"c"}
    assert re.search(r'"k": \[20, 6\].*"seed": 9', output)


def test_run_without_models_says_how_to_give_some(tmp_path):
    (tmp_path / "config.yaml").write_text("# nothing yet\n")
    assert "--model SOURCE" in run([COMMAND, "run"], tmp_path, succeeds=False)
