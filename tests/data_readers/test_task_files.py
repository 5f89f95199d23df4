import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.io.tables import provenance
from conceptatlas.scoring.task_tables import read_task, task_table
from conceptatlas.scoring.tasks import TASKS

PAIR = {"sentence1": "a", "sentence2": "b"}
PREMISE = {"premise": "a", "hypothesis": "b"}
WIC = {"sentence1": "a cat", "sentence2": "cat b", "start1": 2, "end1": 5, "start2": 0, "end2": 3}
WSC = {"span1_text": "Ann", "span2_index": 2}
COPA = {"premise": "a.", "question": "cause", "choice1": "b", "choice2": "c", "label": 1}
ACCENTED = "Cafe\u0301 Bo"  # normalising this would move the answer
ASKED = {"question": "who", "answers": [{"text": "Bo", "answer_start": 6}]}
CLOZE = {"query": "@placeholder sang", "answers": [{"text": "Bo"}], "idx": 2}
SPANS = [{"start": 0, "end": 2}, {"start": 4, "end": 5}]
MULTI = {"question": "b", "idx": 2, "answers": [{"text": "c", "label": 1}]}

# The original file, Hugging Face's row, and each example's texts and label.
FORMS = {
    "cola": ("x\t0\t*\ta\n", {"sentence": "a", "label": 0}, [("a", None, 0)]),
    "sst2": ("sentence\tlabel\na \t1\n", {"sentence": "a", "label": 1}, [("a", None, 1)]),
    "mrpc": (
        "Quality\t#1 ID\t#1 String\t#2 String\n1\t7\ta\tb\n",
        PAIR | {"label": 1},
        [("a", "b", 1)],
    ),
    "qqp": (
        "question1\tquestion2\tis_duplicate\na\tb\t0\n",
        {"question1": "a", "question2": "b", "label": 0},
        [("a", "b", 0)],
    ),
    "stsb": (
        "sentence1\tsentence2\tscore\na\tb\t2.500\n",
        PAIR | {"label": 2.5},
        [("a", "b", 2.5)],
    ),
    "mnli": (
        "sentence1\tsentence2\tlabel1\tgold_label\na\tb\tneutral\tcontradiction\nc\td\tneutral\t-\n",
        PREMISE | {"label": 2},
        [("a", "b", 2)],
    ),
    "qnli": (
        "question\tsentence\tlabel\na\tb\tentailment\n",
        {"question": "a", "sentence": "b", "label": 0},
        [("a", "b", 0)],
    ),
    "rte": (
        "sentence1\tsentence2\tlabel\na\tb\tnot_entailment\n",
        PAIR | {"label": 1},
        [("a", "b", 1)],
    ),
    "wnli": ("sentence1\tsentence2\tlabel\na\tb\t1\n", PAIR | {"label": 1}, [("a", "b", 1)]),
    "boolq": (
        {"passage": "a", "question": "b", "label": False},
        {"passage": "a", "question": "b", "label": 0},
        [("a", "b", 0)],
    ),
    "cb": (PREMISE | {"label": "neutral"}, PREMISE | {"label": 2}, [("a", "b", 2)]),
    "copa": (COPA, COPA, [("a. What was the cause?", "b", 0), ("a. What was the cause?", "c", 1)]),
    "multirc": (
        {"idx": 1, "passage": {"text": "a", "questions": [MULTI]}},
        {
            "paragraph": "a",
            "question": "b",
            "answer": "c",
            "label": 1,
            "idx": {"paragraph": 1, "question": 2},
        },
        [("a", "b c", 1)],
    ),
    "record": (
        {"idx": 1, "passage": {"text": "Ann Bo", "entities": SPANS}, "qas": [CLOZE]},
        CLOZE
        | {
            "passage": "Ann Bo",
            "entities": ["Bo", "Ann"],
            "answers": ["Bo"],
            "idx": {"passage": 1, "query": 2},
        },
        [("Ann Bo", "Ann sang", 0), ("Ann Bo", "Bo sang", 1)],
    ),
    "wic": (WIC | {"label": True}, WIC | {"label": 1}, [("a * cat *", "* cat * b", 1)]),
    "wsc": (
        {"text": "Ann said she sang", "target": WSC, "label": True},
        WSC | {"text": "Ann said she sang", "label": 1},
        [("Ann said * she * sang", "Ann", 1)],
    ),
    "squad": (
        {"data": [{"paragraphs": [{"context": ACCENTED, "qas": [ASKED]}]}]},
        ASKED | {"context": ACCENTED, "answers": {"text": ["Bo"], "answer_start": [6]}},
        [("who", ACCENTED, 6)],
    ),
    "squad_v2": (
        {"data": [{"paragraphs": [{"context": "a", "qas": [ASKED | {"answers": []}]}]}]},
        ASKED | {"context": "a", "answers": {"text": [], "answer_start": []}},
        [("who", "a", -1)],
    ),
}


def read(tmp_path, task, content, encoding="utf-8"):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    (tmp_path / "file").write_bytes(text.encode(encoding))
    return read_task(task, tmp_path / "file")


@pytest.mark.parametrize("task", TASKS)
def test_the_original_and_hugging_faces_form_give_the_same(tmp_path, task):
    original, row, expected = FORMS[task]
    (found,) = read(tmp_path, task, original)
    assert [example[:3] for example in found] == expected
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "hub")
    assert read_task(task, tmp_path / "hub") == read(tmp_path, task, row) == [found]
    assert read(tmp_path, task, original, "utf-8-sig") == [found]


def test_numbers_as_pandas_writes_them(tmp_path):
    assert read(tmp_path, "cola", "x;1.0;;a\n")[0][0][:3] == ("a", None, 1)
    row = FORMS["squad"][1] | {"answers": {"text": ["Bo"], "answer_start": [6.0]}}
    assert read(tmp_path, "squad", row)[0][0].label == 6


@pytest.mark.parametrize("separator", "\t,;")
def test_quotes_are_text_in_glue_and_marks_in_a_spreadsheet(tmp_path, separator):
    rows = [["Sentence", "Label"], ['"an open, quote', "0"], ['"closed"', "1"]]
    published = read(tmp_path, "sst2", "\n".join(map("\t".join, rows)))
    assert [example.first for (example,) in published] == ['"an open, quote', '"closed"']
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows([["A title"], [], *rows])
    assert read(tmp_path, "sst2", saved.getvalue()) == published


@pytest.mark.parametrize(
    ("task", "content", "message"),
    [
        ("rte", "index\tsentence1\tsentence2\n0\ta\tb\n", "test files have no labels"),
        ("rte", PAIR | {"label": -1}, "record 1: the label '-1' is none of: entailment"),
        ("rte", "sentence1\tsentence2\tlabel\na\tb\n", "line 2: 2 columns in place of 3"),
        ("qqp", FORMS["rte"][0], "line 2: it has no 'question2'"),
        ("squad", FORMS["squad_v2"][0], "only the task squad_v2"),
        ("squad", FORMS["squad"][1] | {"context": "Bo is here"}, "not at its answer_start"),
        ("cb", '{"premise": "cut', "not a whole JSON record"),
        ("cola", "x\t1\t\t\n", "holds no example"),
        ("cb", "", "holds no example"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, task, content, message):
    with pytest.raises(ConceptAtlasError, match=message):
        read(tmp_path, task, content)


def test_fewer_questions_than_were_published_are_a_slice(tmp_path):
    files = {}
    for split, size in (("train", 400), ("dev", 100)):
        lines = (json.dumps(COPA | {"premise": f"{split} {at}"}) for at in range(size))
        (tmp_path / split).write_text("\n".join(lines))
        files[split] = DataFile(split, str(tmp_path / split))
    assert not provenance(task_table("copa", files, dict.fromkeys(files)))["is_slice"]
    cut = task_table("copa", files, {"train": None, "dev": 7})
    assert (provenance(cut)["is_slice"], len(cut)) == (True, 2 * 407)
    with pytest.raises(ConceptAtlasError, match="two different files"):
        task_table("copa", dict.fromkeys(files, files["dev"]), dict.fromkeys(files))


def test_a_tab_inside_a_text_does_not_make_a_csv_file_a_tsv_file(tmp_path):
    found = read(tmp_path, "sst2", 'sentence,label\n"a\tb",1\nc,0\n')
    assert [example[:3] for (example,) in found] == [("a\tb", None, 1), ("c", None, 0)]
