"""The evaluation target and the show command, on one finished project."""

import csv
import shutil

import pytest

from conceptatlas import ConceptAtlasError, find_hierarchy, open_results
from conceptatlas.io.tables import write_table
from projects import COMMAND, configure, planned, run
from samples import CHECKOUT, clustered, words, write_vectors

SURNAMES = (
    "garcía martínez lópez gonzález rodríguez pérez sánchez ramírez torres flores rivera gómez"
)
FORMULAS = [f"=SUM({number})" for number in range(12)]
GROUPS = [SURNAMES.split(), FORMULAS, [str(year) for year in range(1900, 1912)], words(12, "\x1b[")]
GROUPS += [words(12, letter) for letter in "abcdefgh"]
TOKENS = [group[at] for at in range(12) for group in GROUPS]
VECTORS = clustered(144, width=32, groups=12, spread=0.1)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluated")
    write_vectors(folder / "m.txt", TOKENS, VECTORS)
    rows = [f"{word};@formula" for word in [*FORMULAS, "=two words"]]
    (folder / "my list.csv").write_text("\n".join(["Word;Label", *rows]))
    agreed = {"source": "m.txt", "name": "agreed", "hierarchy": {"consensus_runs": 3}}
    evaluation = {"names": "faker", "categories": ["my list.csv"]}
    configure(folder, ["m.txt", agreed], hierarchy={"k": [12, 4]}, evaluation=evaluation)
    run([COMMAND, "run", "evaluation"], folder)
    return folder


def findings(project, name):
    with (project / f"results/models/m/findings/{name}.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_findings_hold_the_planted_communities_with_their_evidence(project):
    (names,) = findings(project, "names")
    assert names["name"].startswith("last names of ")
    shown = ("k", "size", "precision", "stability", "part", "part_recall", "base_rate")
    assert [names[key] for key in shown] == [
        "12",
        "12",
        *["1.000000"] * 2,
        "last",
        "1.000000",
        "0.083333",
    ]
    assert float(names["q_value"]) < 1e-10
    assert findings(project, "numbers")[0]["label"] == "year"
    assert [row["communities"] for row in findings(project, "selection")] == ["1", "0"]
    assert findings(project, "levels")[0]["adjusted_rand"] == "1.000000"


def test_the_users_text_is_no_formula_in_a_spreadsheet(project):
    best = findings(project, "categories")[0]
    assert (best["reference"], best["label"], best["flags"]) == ("my list", "'@formula", "spelling")
    assert best["name"].startswith("'@formula: =SUM(")
    assert [row["word"] for row in findings(project, "unmatched_words")] == ["'=two words"]


def test_the_stored_tables_open_from_python(project):
    results = open_results(project)
    expected = find_hierarchy(project / "m.txt", k=[12, 4], consensus_runs=3)
    assert results.hierarchy("agreed").tree.equals(expected.tree)
    assert results.matching().to_pylist()[0]["share_a"] == 1
    evaluation = results.evaluation("m")
    assert evaluation.provenance["references"]["names"]["source"].startswith("Faker ")
    assert evaluation.suggested_names is None
    assert evaluation.stability["community"].equals(results.hierarchy("m").tree["community"])


def test_an_edited_word_list_reruns_only_what_reads_it(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    with (copy / "my list.csv").open("a") as file:
        file.write("\nmore;@formula")
    jobs = {job.split()[0] for job in planned(run([COMMAND, "run", "evaluation", "-n"], copy))}
    assert jobs == {"read_categories", "evaluate_model", "rank_models"}


@pytest.mark.slow
def test_show_prints_a_words_path_with_names_and_fellows(project):
    output = run([COMMAND, "show", "m", "García", "--members", "20"], project)
    upper, lower = output.split("\n\n")[1:]
    assert upper.startswith("k = 12  0_0  12 tokens\n    name       last names of ")
    assert "precision  1.00 in names, against a base rate of 0.083" in upper
    assert "stability  1.00" in upper
    assert all(name in upper for name in SURNAMES.split()[1:])
    assert lower.startswith("k = 4  0_0_")
    assert "\x1b" not in run([COMMAND, "show", "m", "\x1b[3", "--dir", project], project.parent)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["m", "torrez"], "Tokens spelt like it: torres"), (["agred", "x"], "Did you mean 'agreed'?")],
)
def test_show_explains_a_wrong_word_or_model(project, arguments, message):
    assert message in run([COMMAND, "show", *arguments], project, succeeds=False)


def test_evidence_for_an_earlier_hierarchy_is_never_shown(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    newer = find_hierarchy(project / "m.txt", k=[30, 5])
    for name, table in (("hierarchy", newer.tree), ("communities", newer.communities)):
        (path := copy / f"results/models/m/{name}.parquet").unlink()
        write_table(table, path)
    with pytest.raises(ConceptAtlasError, match="belongs to an earlier hierarchy"):
        open_results(copy).evaluation("m")
    assert "last names" not in run([COMMAND, "show", "m", "torres"], copy)


def test_show_reads_results_that_have_no_evaluation():
    results = open_results(CHECKOUT / "tests/fixtures/format-1")
    word = results.embeddings(results.models[0]).tokens["text"][1].as_py()
    output = run([COMMAND, "show", results.models[0], word], results.path)
    assert "\n    with       " in output
    assert "Make it with 'conceptatlas run evaluation'" in output
