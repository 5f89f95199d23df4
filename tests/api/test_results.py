"""Each folder in fixtures/ was written when its format was new, and must never be written again."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptatlas import ConceptAtlasError, find_hierarchy, open_results
from conceptatlas.annotation.session import Session
from conceptatlas.editing.patches import Patches
from conceptatlas.io.files import written_whole
from conceptatlas.io.ownership import is_bookkeeping
from conceptatlas.io.tables import read_table
from conceptatlas.layers.answers import answer_files, current_answers, stored_subjects
from conceptatlas.layers.labelled import label_table
from samples import AWKWARD_TOKENS, column, groups_at

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
STUDIES_1 = FORMAT_1.with_name("format-1-studies")


def test_format_1_opens_whole():
    results = open_results(FORMAT_1)
    assert results.models == ["first", "second"]
    embeddings = results.embeddings("first")
    assert column(embeddings, "token") == AWKWARD_TOKENS
    assert embeddings.vectors.shape == (24, 8)
    assert embeddings.provenance["source"] == "first.txt"
    hierarchy = results.hierarchy("first")
    assert groups_at(hierarchy, 8) == {f"0_{at}": list(range(at, 24, 3)) for at in range(3)}
    assert hierarchy.tree.column_names == ["k", "community", "parent", "size", "members_hash"]
    assert hierarchy.provenance["settings"]["k"] == [8, 3]
    pair = results.pair("second", "first")
    assert pair.scores.equals(results.alignment())
    assert pair.scores["shared_tokens"].to_pylist() == [23, 23]
    assert pair.tokens.num_rows == 46


def test_the_evidence_and_edits_of_format_1_open_whole():
    results = open_results(FORMAT_1.with_name("format-1-evidence"))
    evaluation = results.evaluation("m")
    assert set(evaluation.precision["reference"].to_pylist()) == {"names", "numbers", "my list"}
    for table in (evaluation.stability, evaluation.flags, evaluation.community_names):
        assert table["community"].equals(results.hierarchy("m").tree["community"])
    assert results.matching()["k"].to_pylist() == [12, 4]
    assert set(results.debias("first")["arm"].to_pylist()) == {"none", "edit", "noise", "matched"}
    patches = Patches(read_table(results.path / "debias/first/patches/resample-1.parquet"))
    chosen = read_table(results.path / "debias/first/tokens.parquet")
    assert patches.of("edit", 2).rows.shape == (len(chosen), 16)


def test_the_studies_of_format_1_open_whole():
    results = open_results(STUDIES_1)
    for table in ("scores", "runs", "loss"):
        arms = set(results.tasks("tiny", table)["arm"].to_pylist())
        assert arms == {"unedited", "midpoint", "random_groups"}
    occurrences = len(results.layers("tiny", "occurrences"))
    assert sum(results.layers("tiny", "concepts")["size"].to_pylist()) == occurrences
    assert len(results.layers("tiny", "members")) == occurrences
    assert len(results.layers("tiny", "tree")) == occurrences - 1
    assert len(results.layers("tiny", "explanations")) == 8
    for table in ("alignment", "communities", "extension", "neurons", "dataset/words"):
        assert len(results.layers("tiny", table))


def test_the_answers_of_format_1_open_whole_and_still_find_their_concept(tmp_path):
    project = shutil.copytree(STUDIES_1, tmp_path / "project")
    listed = Session(project).collection("tiny, layer 1", "first")  # hashes anew
    assert dict(listed["answers"])[f"meaningful {listed['concepts'][0]['key']}"] == "yes"
    files = answer_files(project)
    answers = current_answers(files)
    assert [(answer.annotator, answer.value) for answer in answers] == [
        ("first", "yes"),
        ("first", "cannot judge"),
        ("first", ("sem:thing", "naïve")),
        ("second", ("sem:thing",)),
    ]
    assert set(stored_subjects(files)) == {answers[1].subject, answers[1].sibling}
    labels = label_table(open_results(STUDIES_1).layers("tiny", "concepts"), answers).to_pydict()
    assert (labels["concept"], labels["labelled_by"]) == ([0, 0], [["first"], ["first", "second"]])


def test_the_same_seed_still_gives_the_stored_communities():
    results = open_results(FORMAT_1)
    again = find_hierarchy(results.embeddings("second"), k=[8, 3])
    assert again.tree.equals(results.hierarchy("second").tree)


@pytest.mark.parametrize("target", ["layers", "tasks"])
def test_a_study_opens_without_any_model(tmp_path, target):
    shutil.copytree(STUDIES_1 / "results" / target, tmp_path / "results" / target)
    alone, whole = (getattr(open_results(at), target)("tiny") for at in (tmp_path, STUDIES_1))
    assert len(alone) > 0
    assert str(alone.to_pydict()) == str(whole.to_pydict())  # as text, NaN equals NaN


def test_what_is_missing_is_named(tmp_path):
    with pytest.raises(ConceptAtlasError, match="There are no results"):
        open_results(tmp_path)
    shutil.copytree(FORMAT_1 / "models", tmp_path / "results" / "models")
    with pytest.raises(ConceptAtlasError, match="Did you mean 'first'"):
        open_results(tmp_path).hierarchy("frist")
    with pytest.raises(ConceptAtlasError, match="conceptatlas run alignment"):
        open_results(tmp_path).alignment()


def test_a_newer_or_broken_table_is_refused(tmp_path):
    path = tmp_path / "table.parquet"
    metadata = {"conceptatlas": json.dumps({"format_version": 99})}
    pq.write_table(pa.table({"k": [1]}, metadata=metadata), path)
    with pytest.raises(ConceptAtlasError, match="Upgrade conceptatlas"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ConceptAtlasError, match="cannot be read"):
        read_table(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with (
        pytest.raises(ConceptAtlasError, match="disk full"),
        written_whole(path, is_bookkeeping) as stream,
    ):
        stream.write(b"half")
        raise OSError("disk full")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]
