import json

import numpy as np
import pytest

from conceptatlas import ConceptAtlasError, load_embeddings
from samples import AWKWARD_TOKENS, clustered, column, words, write_tokenizer

VECTORS = clustered(len(AWKWARD_TOKENS), 4)
LINES = "".join(f"{token}\n" for token in AWKWARD_TOKENS)
CSV = "".join('"' + token.replace('"', '""') + '"\r\n' for token in AWKWARD_TOKENS)


@pytest.fixture
def matrix(tmp_path):
    np.save(tmp_path / "matrix.npy", VECTORS)
    return tmp_path / "matrix.npy"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.txt", LINES),
        ("t.txt", LINES[:-1]),
        ("t.txt", "\ufeff" + LINES.replace("\n", "\r\n")),
        ("t.txt", LINES.replace("\n", "\n\n")),
        ("t.txt", "Token\n" + LINES),
        ("t.txt", LINES.replace("\n", " \n")),
        ("t.txt", LINES + "  \n"),
        ("t.csv", CSV.replace("\r", ",\r")),
        ("t.csv", "word\r\n" + CSV),
        ("t.JSON", "\ufeff" + json.dumps(AWKWARD_TOKENS)),
    ],
    ids=range(10),
)
def test_a_token_list_as_people_save_it(matrix, name, content):
    matrix.with_name(name).write_bytes(content.encode())
    embeddings = load_embeddings(matrix, tokens=matrix.with_name(name))
    assert column(embeddings, "token") == AWKWARD_TOKENS
    np.testing.assert_array_equal(embeddings.vectors, VECTORS)


def test_a_list_beside_the_matrix_is_found(matrix):
    with pytest.raises(ConceptAtlasError, match=r"no tokens.*matrix.tokens.txt"):
        load_embeddings(matrix)
    matrix.with_suffix(".tokens.txt").write_bytes(LINES.encode())
    assert column(load_embeddings(matrix), "token") == AWKWARD_TOKENS


def test_tokens_with_ids_may_leave_rows_out(matrix, tmp_path):
    (tmp_path / "ids.json").write_text('{"b": 2, "a": 0}')
    embeddings = load_embeddings(matrix, tokens=tmp_path / "ids.json")
    assert column(embeddings, "token")[:4] == ["a", None, "b", None]
    folder = write_tokenizer(tmp_path / "tokenizer", words(20))
    for tokens in (folder, folder / "tokenizer.json"):
        assert column(load_embeddings(matrix, tokens=tokens), "excluded")[19:21] == [
            None,
            "padding",
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.txt", "a\nb\n", "has 2 tokens, but the matrix has 24 rows"),
        ("t.txt", "My export\n" + LINES, "has 25 tokens, but the matrix has 24 rows"),
        ("t.txt", LINES.partition("\n")[2] + "\n", "has 23 tokens, but the matrix has 24 rows"),
        ("t.csv", "a,1\nb,2\n", "line 1: expected one column"),
        ("t.csv", "word\n" + CSV.replace('","', ","), "a token is missing"),
        ("t.json", '{"a": 0, "b": 0}', "gives the id 0 to both"),
        ("t.json", '{"a": -1}', "whole-number id"),
        ("t.json", json.dumps([1] * 24), "entry 0 is 1"),
        ("t.json", "[", "not valid JSON"),
    ],
    ids=range(9),
)
def test_a_list_that_could_shift_the_tokens_is_refused(matrix, name, content, message):
    matrix.with_name(name).write_bytes(content.encode())
    with pytest.raises(ConceptAtlasError, match=message):
        load_embeddings(matrix, tokens=matrix.with_name(name))


def test_an_archive_brings_its_tokens_and_asks_which_matrix(tmp_path):
    path = tmp_path / "both.npz"
    np.savez_compressed(path, tokens=AWKWARD_TOKENS, inputs=VECTORS, outputs=-VECTORS)
    with pytest.raises(ConceptAtlasError, match=r"Set 'tensor'.*inputs, outputs"):
        load_embeddings(path)
    embeddings = load_embeddings(path, tensor="outputs")
    assert column(embeddings, "token") == AWKWARD_TOKENS
    np.testing.assert_array_equal(embeddings.vectors, -VECTORS)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (VECTORS.astype(object), "pickled objects are never loaded"),
        (VECTORS[0], "one row per token"),
        (VECTORS.astype(np.int8), "quantised"),
    ],
)
def test_an_unusable_array_says_why(matrix, values, message):
    np.save(matrix, values)
    with pytest.raises(ConceptAtlasError, match=message):
        load_embeddings(matrix)


@pytest.mark.parametrize("dtype", [">f4", "f8"])
def test_byte_order_precision_and_layout_do_not_matter(dtype):
    embeddings = load_embeddings(np.asfortranarray(VECTORS.astype(dtype)))
    assert embeddings.provenance["sha256"] == load_embeddings(VECTORS).provenance["sha256"]


def test_a_total_below_a_table_of_tokens_shifts_no_token(tmp_path):
    np.save(tmp_path / "m.npy", np.eye(3))
    (tmp_path / "m.csv").write_text("token,count\nthe,3\nof,2\nand,1\nTotal,6\n")
    with pytest.raises(ConceptAtlasError, match="4 rows below its header, but the matrix has 3"):
        load_embeddings(tmp_path / "m.npy", tokens=str(tmp_path / "m.csv"))
