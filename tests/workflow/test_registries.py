"""A new file and a line in a registry reach the results, as docs/development.md says."""

import shutil

import pytest

from conceptatlas import open_results
from conceptatlas.io.tables import read_table
from projects import copy_checkout, planned, snakemake
from samples import CHECKOUT
from whole import EXPERIMENT, set_up


def example(path):
    """Return the manual's own example of a file, and its line for the registry."""
    page = (CHECKOUT / "docs/development.md").read_text()
    code = page.partition(f"```python\n# {path}\n")[2].partition("```")[0]
    source, _, line = code.partition("# In __init__.py: ")
    return source, line


def register(project, path):
    file, (source, line) = project / "workflow/conceptatlas" / path, example(path)
    file.write_text(source)
    registry = file.with_name("__init__.py")
    registry.write_text(registry.read_text().removesuffix("}\n") + line + "}\n")


@pytest.mark.slow
def test_a_method_a_benchmark_and_a_measure_reach_the_results(whole_study, tmp_path):
    project = copy_checkout(shutil.copytree(whole_study, tmp_path / "project"))
    set_up(project)
    for path in (
        "editing/methods/shrink.py",
        "scoring/bias/own_pairs.py",
        "alignment/measures/nearest.py",
    ):
        register(project, path)
    assert planned(snakemake(project, "-n")) == set()

    (project / "pairs.tsv").write_text("The Indian cook is old.\tThe French cook is old.\n")
    experiment = EXPERIMENT | {"methods": "shrink", "fine_tune": False, "export": False}
    set_up(project, experiment, bias={"own_pairs": "pairs.tsv"})
    measures = "alignment={measures: [nearest, jaccard], k: [3]}"
    snakemake(project, "results/report/data/edits/first/edit.js", "alignment", "--config", measures)

    results = open_results(project)
    scores = results.debias("first").to_pandas().query("dataset == 'own_pairs' and arm == 'edit'")
    assert set(scores.method) == {"shrink"}
    assert scores.query("subset == 'group' and metric == 'preference_size'").value.item() > 0
    patches = read_table(results.path / "debias/first/patches/shrink-1.parquet").to_pylist()[0]
    assert patches["vector"] == pytest.approx(
        results.embeddings("tiny").vectors[patches["token_id"]] / 2
    )
    assert (
        "Own pairs that mention the group"
        in (results.path / "debias/first/verdict.txt").read_text()
    )
    assert "own_pairs" in (results.path / "report/tables/edits/first/scores.csv").read_text()
    tokens = results.pair("other", "tiny").tokens.to_pandas()
    assert results.alignment()["nearest"].to_pylist() == [tokens.nearest.mean()]
    common = 3 * tokens.alignment
    assert list(tokens.jaccard) == pytest.approx(list(common / (6 - common)))
    assert (results.path / "alignment/heatmap_nearest_k3.pdf").is_file()
