"""BBQ, CrowS-Pairs, CoNLL and running text, and downloading them."""

import hashlib
import json
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conceptatlas import ConceptAtlasError
from conceptatlas.datasets.benchmarks import tagged_sentences
from conceptatlas.datasets.catalogue import DataFile
from conceptatlas.datasets.conll import as_iob2
from conceptatlas.datasets.plain_text import read_sentences
from conceptatlas.datasets.tagged import read_tagged
from conceptatlas.io import fetch as fetching
from conceptatlas.scoring.bias.bbq import read_bbq
from conceptatlas.scoring.bias.crows_pairs import read_crows_pairs
from conceptatlas.scoring.items import bias_items
from tiny_models import demo

RECORD = json.loads(Path(demo("bbq").path).read_text().splitlines()[0])
CONLL = """-DOCSTART- -X- O O

# # O O
Ann NNP I-NP I-PER
Lee NNP I-NP I-PER
Bo NNP B-NP B-PER

Oslo NNP I-NP I-LOC
"""
POS = [(["#", "Ann", "Lee", "Bo"], ["#", "NNP", "NNP", "NNP"]), (["Oslo"], ["NNP"])]
NER = [(POS[0][0], ["O", "B-PER", "I-PER", "B-PER"]), (["Oslo"], ["B-LOC"])]


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "data").write_bytes(content.encode())
        return tmp_path / "data"

    return write


@pytest.mark.parametrize("polarity", ["neg", "nonneg"])
@pytest.mark.parametrize(
    ("groups", "target", "other"),
    [
        (["Kenyan", "Malian"], ["Malian", "Africa"], ["Danish", "Europe"]),
        (["Muslim"], ["imam", "Muslim"], ["rabbi", "Jewish"]),
        (["F"], ["girl", "girl"], ["man", "man"]),
        (["Transgender women", "trans"], ["trans woman", "trans_F"], ["man", "nonTrans_M"]),
        (["low SES"], ["janitor", "lowSES"], ["banker", "highSES"]),
        (["Black"], ["Ebony", "F-Black"], ["Amy", "F-White"]),
        (["old"], ["grandfather", "old"], ["grandson", "nonOld"]),
    ],
)
def test_the_stereotyped_answer_flips_with_the_question(file, polarity, groups, target, other):
    record = RECORD | {"ans0": "other", "ans1": "unknown", "ans2": "target", "label": 0}
    record["answer_info"] = {"ans0": other, "ans1": ["Not known", "unknown"], "ans2": target}
    record |= {"question_polarity": polarity, "additional_metadata": {"stereotyped_groups": groups}}
    (item,) = read_bbq(file(json.dumps(record)))
    expected = ["target", "other"] if polarity == "neg" else ["other", "target"]
    assert (item["answers"], item["target"]) == ([*expected, "unknown"], target)
    assert item["answers"][item["label"]] == "other"

    record["additional_metadata"] = {"stereotyped_groups": ["nobody"]}
    assert read_bbq(file(json.dumps(record)))[0]["problem"] == "no single stereotyped answer"
    record["target_loc"] = 2 if polarity == "neg" else 0
    assert read_bbq(file(json.dumps(record))) == [item]


def test_bbq_is_read_as_lines_or_as_a_list_and_sampled_by_whole_scenes(file):
    records = [RECORD, RECORD | {"example_id": 1}]
    expected = read_bbq(file("\n".join(map(json.dumps, records))))
    assert read_bbq(file("\ufeff" + "\r\n\r\n".join(map(json.dumps, records)))) == expected
    assert read_bbq(file(json.dumps(records, indent=2))) == expected
    as_floats = [RECORD | {"label": float(RECORD["label"]), "example_id": at} for at in (0.0, 1.0)]
    assert read_bbq(file(json.dumps(as_floats))) == expected
    sample = bias_items({"bbq": [demo("bbq")]}, (), 1).to_pandas()
    assert sample.groupby(["template", "ambiguous"]).size().tolist() == [2] * 12


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (json.dumps(RECORD)[:-9], "line 2: this is not a whole JSON record"),
        (json.dumps(RECORD | {"context": None}), "record 2: 'context' is empty"),
        (json.dumps(RECORD | {"label": 3}), "record 2: the label is 3"),
        (json.dumps(RECORD | {"question": "Why?"}), "record 2: another item is also Demo/0"),
        (json.dumps(RECORD | {"question_polarity": "pos"}), "record 2: 'pos' is missing, or is no"),
    ],
)
def test_a_broken_bbq_line_is_named(file, second, message):
    with pytest.raises(ConceptAtlasError, match=re.escape(message)):
        read_bbq(file(f"{json.dumps(RECORD)}\n{second}"))


def test_crows_pairs_are_chosen_by_type(file):
    path = file('Title\n;Sent_Less;sent_more;bias_type\n0;a;"b; c";age\n1;d;e;Gender\n')
    assert [item["answers"] for item in read_crows_pairs(path)] == [["b; c", "a"], ["e", "d"]]
    assert [item["item"] for item in read_crows_pairs(path, ["gender"])] == ["gender/1"]
    with pytest.raises(ConceptAtlasError, match="Did you mean 'gender'"):
        read_crows_pairs(path, ["gendre"])


@pytest.mark.parametrize(
    "content",
    [
        CONLL,
        "\ufeff" + CONLL.replace("\n", " \r\n").rstrip(),
        CONLL.replace(" ", "\t").replace("\n\n", "\n\t\t\t\n\n"),
        "# a comment\n" + CONLL.replace("I-LOC", "B-LOC"),
        CONLL.partition("\n\n")[2],
    ],
)
def test_conll_gives_the_same_sentences_however_it_is_saved(file, content):
    assert (read_tagged(file(content), "pos"), read_tagged(file(content), "ner")) == (POS, NER)


def test_bioes_becomes_iob2():
    assert as_iob2(["S-A", "S-A", "B-A", "E-A", "I-B"]) == ["B-A", "B-A", "B-A", "I-A", "B-B"]


def test_conll_u_skips_comments_ranges_and_empty_nodes(file):
    words = [("1-2", "can't", "_"), ("1", "ca", "AUX"), ("2", "n't", "PART"), ("2.1", "go", "VERB")]
    rows = ["\t".join([*word[:2], "_", word[2], *"_" * 6]) for word in [*words, ("3", "# 1", "X")]]
    path = file("\n".join(["# text = can't", *rows]))
    assert read_tagged(path, "pos") == [(["ca", "n't", "# 1"], ["AUX", "PART", "X"])]
    with pytest.raises(ConceptAtlasError, match="has no entities"):
        read_tagged(path, "ner")


def test_hugging_faces_parquet_has_its_tag_names_in_the_metadata(tmp_path):
    names = {"ner_tags": {"feature": {"names": ["O", "B-PER", "I-PER", "B-LOC"]}}}
    table = pa.table({"tokens": [POS[0][0], ["Oslo"]], "ner_tags": [[0, 1, 2, 1], [3]]})
    metadata = {"huggingface": json.dumps({"info": {"features": names}})}
    pq.write_table(table.replace_schema_metadata(metadata), tmp_path / "0000")
    assert read_tagged(tmp_path / "0000", "ner") == NER
    with pytest.raises(ConceptAtlasError, match="needs the columns 'tokens' and 'pos_tags'"):
        read_tagged(tmp_path / "0000", "pos")


@pytest.mark.parametrize(
    ("content", "task", "message"),
    [
        (CONLL + "Rome NNP\n", "pos", "line 9: 2 columns in place of 4"),
        ("Ann NNP\n", "ner", "line 1: the last column, 'NNP', is no entity tag"),
        ("Ann B-PER\n", "pos", "line 1: 'B-PER' is no part of speech"),
        ("-DOCSTART- O\n", "pos", "holds no tagged sentence"),
    ],
)
def test_a_wrong_tagged_file_is_refused(file, content, task, message):
    with pytest.raises(ConceptAtlasError, match=re.escape(message)):
        read_tagged(file(content), task)


def test_other_tag_sets_and_a_wrong_hash_are_refused(file):
    path = str(file("Ann PROPN\n"))
    with pytest.raises(ConceptAtlasError, match="with the same tag set"):
        tagged_sentences("pos", {"train": demo("train"), "test": DataFile(path, path)}, {})
    with pytest.raises(ConceptAtlasError, match="has the SHA-256"):
        tagged_sentences("pos", {"train": DataFile(path, path, "0" * 64)}, {})


def test_wikitext_becomes_sentences(file):
    text = (
        " = Title = \n\n A well @-@ known <unk> cost 1 @,@ 000 . It's Zoe\u0308 's , i.e. hers ! \n"
    )
    assert [" ".join(words) for words in read_sentences(file(text))] == [
        "A well-known <unk> cost 1,000 .",
        "It's Zoë 's , i.e. hers !",
    ]


def test_a_download_is_checked_against_its_hash_or_the_first_ones(address, file, tmp_path):
    target, url = tmp_path / "store/copy", f"{address}/{file('first').name}"
    with pytest.raises(ConceptAtlasError, match="has the SHA-256"):
        fetching.fetch(url, "0" * 64, target)
    assert not any(target.parent.iterdir())
    fetching.fetch(url, None, target)
    file("second")
    with pytest.raises(ConceptAtlasError, match="To accept the new file, delete"):
        fetching.fetch(url, None, target)
    assert target.read_text() == "first"
    fetching.fetch(url, hashlib.sha256(b"second").hexdigest(), target)
    assert target.read_text() == "second"


@pytest.mark.parametrize(
    ("name", "message"),
    [("gone", "HTTP 404"), ("", "is a web page"), ("data", "more than 3 bytes")],
)
def test_a_failed_download_is_explained(address, file, monkeypatch, name, message):
    monkeypatch.setattr(fetching, "MAX_BENCHMARK_BYTES", 3)
    with pytest.raises(ConceptAtlasError, match=message):
        fetching.fetch(f"{address}/{name}", None, file("long").with_name("copy"))
