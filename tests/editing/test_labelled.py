"""Labelled examples are read as they were meant, or refused with the cause."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import transformers

from conceptatlas import ConceptAtlasError, edit
from conceptatlas.auditing.kinds import prompts_for
from conceptatlas.auditing.labelled import read_labelled
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.lm.model import Model
from conceptatlas.scoring.task_tables import read_task
from tiny_models import PLACES, QUICK, byte_tokenizer, plain_logits, random_network, score

pytestmark = pytest.mark.usefixtures("few_other_words")

SENTIMENT, STARS = ["NEGATIVE", "POSITIVE"], [f"{count} stars" for count in range(1, 6)]
ABUSE, INDEPENDENT = ["rude", "spam", "threat"], {"problem_type": "multi_label_classification"}


def read(path, labels, task=None, label=None, **settings):
    tokenizer = byte_tokenizer()
    model = Model.of(random_network(tokenizer, labels=labels, **settings), tokenizer)
    return read_labelled(path, task, prompts_for(model, OutputSettings(label=label)))


@pytest.fixture
def file(tmp_path):
    def write(content, name="own.csv"):
        (tmp_path / name).write_text(content)
        return tmp_path / name

    return write


def with_classes(path, names, numbers):
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    texts = [f"text {row}" for row in range(len(numbers))]
    pq.write_table(pa.table({"sentence": texts, "label": numbers}, metadata=about), path)
    return path


@pytest.mark.parametrize("names", [["positive", "negative"], ["pos", "neg"]])
@pytest.mark.parametrize("task", [None, "sst2"])
def test_a_parquet_files_classes_go_by_their_names(tmp_path, names, task):
    path = with_classes(tmp_path / "own", names, [0, 0, 1])
    for labels in (SENTIMENT, SENTIMENT[::-1]):
        assert read(path, labels, task).labels == ["POSITIVE", "POSITIVE", "NEGATIVE"]
    assert [question[0].label for question in read_task("sst2", path)] == [1, 1, 0]


def test_classes_go_by_number_only_for_a_model_that_names_none(tmp_path):
    path = with_classes(tmp_path / "own", ["ham", "spam"], [1, 1])
    assert read(path, ["LABEL_0", "LABEL_1"]).labels == ["LABEL_1"] * 2
    with pytest.raises(ConceptAtlasError, match="label 'spam', which is not one of the model's"):
        read(path, SENTIMENT)


@pytest.mark.parametrize(
    ("numbers", "labels", "expected"),
    [
        ([0, 3], STARS, ["1 stars", "4 stars"]),
        ([1, 5.0], STARS, ["1 stars", "5 stars"]),
        ([1, 2], SENTIMENT, SENTIMENT),
        ([2, 3], [*"12345"], ["2", "3"]),
    ],
)
def test_numbers_count_from_where_the_file_shows(file, numbers, labels, expected):
    path = file("text,label\n" + "".join(f"so so,{number}\n" for number in numbers))
    assert read(path, labels).labels == expected


@pytest.mark.parametrize(
    "header", ["text,text_pair", "Text,Text2", "question,sentence", "sentence_1,sentence_2"]
)
def test_a_second_text_is_read_and_a_remark_is_not(file, header):
    found = read(file(f"id,{header},label,notes\nr1,we went,far,0,seen by two\n"), SENTIMENT)
    assert (found.texts, found.second_texts) == (["we went"], ["far"])


@pytest.mark.parametrize(
    ("content", "labels", "message"),
    [
        ("text,label\nso so,1\nso so,4\n", STARS, "count from 0 or from 1"),
        ("text,label\nso so,0\nso so,5\n", STARS, "label '5', which is not one"),
        ("text,reply,label\nwe went,so did I,0\n", SENTIMENT, "texts in 'reply' as well"),
        ("text,aspect,label\nwe went,food,0\n", SENTIMENT, "texts in 'aspect' as well"),
        ("text,label\n,1\n,0\n", SENTIMENT, "holds no text"),
        ("text,label\nso so,1\n,0\n", SENTIMENT, "line 3: its 'text' is empty"),
        ("text,label\nso so,1\nso so,\n", SENTIMENT, "line 3: its 'label' is empty"),
        ("text,label\n", SENTIMENT, "holds no example"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(file, content, labels, message):
    with pytest.raises(ConceptAtlasError, match=message):
        read(file(content), labels)


@pytest.mark.parametrize(
    ("content", "label", "judged"),
    [
        ("text,label\na b,rude\nc d,\n", None, ABUSE),
        ('text,labels\na b,"[1, 0, 0]"\nc d,"[0, 0, 0]"\n', None, ABUSE),
        ("id,comment,rude,threat\n7,a b,1,0\n8,c d,0,0\n", None, ["rude", "threat"]),
        ("text,label\na b,1\nc d,0\n", "rude", ["rude"]),
        ("text,label\na b,rude;spam\nc d,spam\n", "rude", ["rude"]),
    ],
)
def test_independent_labels_in_each_layout(file, content, label, judged):
    found = read(file(content), ABUSE, label=label, **INDEPENDENT)
    assert (found.texts, found.labels) == (["a b", "c d"], [{"rude"}, set()])
    assert found.independent == judged


def test_a_column_of_yes_and_no_must_say_which_independent_label_it_means(file):
    with pytest.raises(ConceptAtlasError, match="does not say which one"):
        read(file("text,label\na b,1\nc d,0\n"), ABUSE, **INDEPENDENT)


def test_an_independent_label_counts_by_its_threshold(audited, file):
    tokenizer = transformers.AutoTokenizer.from_pretrained(audited("classifier"))
    network = random_network(tokenizer, labels=ABUSE, **INDEPENDENT)
    texts = [f"we like {place}" for place in PLACES]
    logits = np.array([plain_logits(network, tokenizer, text) for text in texts])
    # "spam" is always the highest label, and "rude" holds for four of the nine.
    shifts = [-np.sort(logits[:, 0])[4:6].mean(), 50, 0]
    network.classifier.bias.data += network.classifier.bias.new_tensor(shifts)
    path = file("text,label\n" + "".join(f"{text},1\n" for text in texts[1:]) + "it was good,0\n")
    truth = [plain_logits(network, tokenizer, text)[0] > 0 for text in texts[1:]]
    edited = edit(network, tokenizer=tokenizer, label="rude", labelled=path, **QUICK)
    expected = np.mean(truth)
    assert 0.3 < score(edited, "accuracy", "resample")["before"] == expected < 0.7


def test_a_long_text_is_cut_to_the_positions_that_roberta_can_use(file):
    tokenizer = byte_tokenizer()
    settings = {"max_position_embeddings": 66, "pad_token_id": 1}
    network = random_network(tokenizer, "RobertaForSequenceClassification", SENTIMENT, **settings)
    text = "Peru is" + " far" * 30
    answer = plain_logits(network, tokenizer, text, truncation=True, max_length=64).argmax()
    path = file(f"text,label\n{text},{SENTIMENT[answer]}\n")
    edited = edit(
        network, tokenizer=tokenizer, labelled=path, **QUICK | {"terms": ["Peru", "Mali"]}
    )
    assert score(edited, "accuracy", "resample")["before"] == 1
