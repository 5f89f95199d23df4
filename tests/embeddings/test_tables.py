"""One table in every form in which people keep vectors."""

import gzip
import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st

from conceptatlas import ConceptAtlasError, align, load_embeddings
from samples import clustered, column, vector_text, words

AWKWARD = [
    "nan",
    "null",
    "NA",
    "new york",
    "a,b",
    'say "hi"',
    "1990",
    "3.5",
    "naïve",
    "日本",
    ";",
    "[1",
]
TOKENS, VECTORS = ["the", "cat", "dog", "sat", "on", "mat"], clustered(6, 4)


def wide(tokens, vectors):
    frame = pd.DataFrame(vectors.astype(float)).add_prefix("dim_")
    return frame.assign(word=tokens)[["word", *frame.columns]]


def lists(tokens, vectors):
    return pd.DataFrame({"text": tokens, "embedding": vectors.tolist()})


def indexed(tokens, vectors):
    return pd.DataFrame(vectors.astype(float), tokens)


def projector(path, tokens, vectors):
    np.savetxt(path, vectors, delimiter="\t")
    rows = (f"{token}\t{place % 2}" for place, token in enumerate(tokens))
    path.with_name("metadata.tsv").write_text("\n".join(["word\tkind", *rows]), "utf-8")


def keyed(tokens, vectors):
    found = KeyedVectors(vectors.shape[1])
    found.add_vectors(tokens, vectors)
    return found


def stream(path, tokens, vectors):
    table = pa.Table.from_pandas(lists(tokens, vectors))
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write(table)


EXACT = {"double_precision": 15}
FILES = {
    "wide.csv": lambda path, *table: wide(*table).to_csv(path),
    "index.csv": lambda path, *table: indexed(*table).to_csv(path),
    "last.csv": lambda path, *table: (
        indexed(*table).assign(word=table[0]).to_csv(path, index=False)
    ),
    "remarks.csv": lambda path, *table: wide(*table).assign(remark="fine, I think").to_csv(path),
    "counts.tsv": lambda path, *table: wide(*table).assign(count=7).to_csv(path, sep="\t"),
    "excel.csv": lambda path, *table: wide(*table).to_csv(
        path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "tabs.txt": lambda path, *table: lists(*table).to_csv(path, sep="\t"),
    "lists.csv": lambda path, *table: lists(*table).to_csv(path, index=False),
    "lists.csv.gz": lambda path, *table: lists(*table).to_csv(path),
    "wide.xlsx": lambda path, *table: wide(*table).to_excel(path, startrow=2),
    "wide.parquet": lambda path, *table: wide(*table).to_parquet(path),
    "index.parquet": lambda path, *table: indexed(*table).to_parquet(path),
    "lists.parquet": lambda path, *table: lists(*table).to_parquet(path),
    "lists.feather": lambda path, *table: lists(*table).to_feather(path),
    "data.arrow": stream,
    "wide.jsonl": lambda path, *table: wide(*table).to_json(
        path, orient="records", lines=True, **EXACT
    ),
    "lists.jsonl": lambda path, *table: lists(*table).to_json(
        path, orient="records", lines=True, **EXACT
    ),
    "columns.json": lambda path, *table: lists(*table).to_json(path, **EXACT),
    "split.json": lambda path, *table: indexed(*table).to_json(path, orient="split", **EXACT),
    "mapping.json": lambda path, tokens, vectors: path.write_text(
        json.dumps(dict(zip(tokens, vectors.tolist(), strict=True)))
    ),
    "vectors.tsv": projector,
    "word2vec.bin": lambda path, *table: keyed(*table).save_word2vec_format(str(path), binary=True),
}
OBJECTS = {
    "index": lambda *table: load_embeddings(indexed(*table)),
    "wide": lambda *table: load_embeddings(wide(*table)),
    "lists": lambda *table: load_embeddings(lists(*table)),
    "series": lambda tokens, vectors: load_embeddings(pd.Series([*vectors], tokens)),
    "arrow": lambda *table: load_embeddings(pa.Table.from_pandas(lists(*table))),
    "gensim": lambda *table: load_embeddings(keyed(*table)),
    "dict": lambda tokens, vectors: load_embeddings(dict(zip(tokens, vectors, strict=True))),
    "parameter": lambda tokens, vectors: load_embeddings(
        torch.nn.Parameter(torch.tensor(vectors)), tokens=tokens
    ),
    "ids": lambda tokens, vectors: load_embeddings(
        vectors, tokens={own: tokens.index(own) for own in sorted(tokens)}
    ),
}


def assert_same(embeddings, tokens=TOKENS, vectors=VECTORS):
    assert column(embeddings, "token") == tokens
    np.testing.assert_array_equal(embeddings.vectors, vectors)


@pytest.mark.parametrize("form", [*FILES, *OBJECTS])
@settings(max_examples=6)
@given(st.permutations(AWKWARD + TOKENS), st.integers(4, 18), st.integers(3, 9), st.integers(0, 99))
def test_every_form_gives_the_same_table(tmp_path, form, tokens, rows, width, seed):
    tokens, vectors = tokens[:rows], clustered(rows, width, seed=seed)
    if form in FILES:
        FILES[form](tmp_path / form, tokens, vectors)
    found = load_embeddings(tmp_path / form) if form in FILES else OBJECTS[form](tokens, vectors)
    assert_same(found, tokens, vectors)


@pytest.mark.parametrize("form", FILES)
def test_a_cut_copy_is_refused_or_holds_only_true_rows(tmp_path, form):
    """Only a text that is cut between two rows cannot show it."""
    tokens, vectors = words(60), clustered(60, 8)
    FILES[form](path := tmp_path / form, tokens, vectors)
    whole, refused = path.read_bytes(), 0
    for size in np.random.default_rng(0).integers(len(whole) // 2, len(whole) - 30, 12):
        path.write_bytes(whole[:size])
        try:
            found = load_embeddings(path)
        except ConceptAtlasError:
            refused += 1
        else:
            assert column(found, "token")[:-1] == tokens[: len(found.vectors) - 1]
            np.testing.assert_allclose(found.vectors, vectors[: len(found.vectors)], rtol=1e-3)
    assert refused >= 6


@pytest.mark.parametrize("form", FILES)
def test_a_copy_with_a_hole_gives_no_other_values(tmp_path, form):
    FILES[form](path := tmp_path / form, tokens := words(60), vectors := clustered(60, 8))
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + whole[len(whole) // 2 + 61 :])
    with pytest.raises(ConceptAtlasError):
        assert_same(load_embeddings(path), tokens, vectors)


@pytest.mark.parametrize(
    "text",
    [
        '"","word","V1","V2","V3","V4"\n'
        + vector_text([f'"{n + 1}","{own}"' for n, own in enumerate(TOKENS)], VECTORS, ","),
        vector_text([f"{n},{own}" for n, own in enumerate(TOKENS)], VECTORS, ","),
        vector_text([f"{n} {own}" for n, own in enumerate(TOKENS)], VECTORS),
        "word count d1 d2 d3 d4\n"
        + vector_text([f"{own} {n}00" for n, own in enumerate(TOKENS)], VECTORS),
        "My vectors\n\nWord , Count, D1, D2, D3, D4\n,n,m,m,m,m\n"
        + vector_text([f"{own},{n}" for n, own in enumerate(TOKENS)], VECTORS, ","),
        "".join(
            f"{', '.join(map(str, row))}, {own}\n" for own, row in zip(TOKENS, VECTORS, strict=True)
        ),
        "".join(
            f"{own},{' '.join(map(str, row))}\n" for own, row in zip(TOKENS, VECTORS, strict=True)
        ),
        vector_text([*TOKENS, "Total"], [*VECTORS, VECTORS.sum(axis=0)], ","),
        wide([*TOKENS, "Sum"], np.array([*VECTORS, VECTORS.sum(axis=0)])).to_csv(),
        pd.DataFrame(
            {"text": TOKENS, "v": [np.array2string(row, 20, floatmode="unique") for row in VECTORS]}
        ).to_csv(),
    ],
    ids=range(10),
)
def test_columns_and_rows_that_are_no_vectors_are_left_out(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    assert_same(load_embeddings(tmp_path / "table.csv"))


@pytest.mark.parametrize(
    ("frame", "setting", "value"),
    [
        (wide(TOKENS, VECTORS).assign(text=words(6)), "token_column", "word"),
        (wide(TOKENS, VECTORS).assign(valence=VECTORS[:, 0]), "vector_columns", "dim_*"),
        (lists(TOKENS, VECTORS).assign(other=(-VECTORS).tolist()), "vector_columns", "embedding"),
    ],
)
def test_a_table_with_two_readings_names_the_setting(tmp_path, frame, setting, value):
    frame.to_csv(tmp_path / "table.csv", index=False)
    for source in (frame, tmp_path / "table.csv"):
        with pytest.raises(ConceptAtlasError, match=f"Set '{setting}'"):
            load_embeddings(source)
        assert_same(load_embeddings(source, **{setting: value}))


def test_a_count_without_a_heading_is_no_dimension(tmp_path):
    (path := tmp_path / "v.txt").write_text(
        vector_text([f"{own} {n}00" for n, own in enumerate(TOKENS)], VECTORS)
    )
    with pytest.raises(ConceptAtlasError, match=r"column 2\. Set 'vector_columns'"):
        load_embeddings(path)
    assert_same(load_embeddings(path, vector_columns="column [3-6]"))


def test_a_bare_matrix_with_whole_numbers_still_needs_tokens(tmp_path):
    (path := tmp_path / "v.tsv").write_text("0.5\t7\t2\n2\t3\t4.5\n")
    with pytest.raises(ConceptAtlasError, match="values but no tokens"):
        load_embeddings(path)
    (tmp_path / "t.txt").write_text("b 1\na 0\n")
    assert_same(
        load_embeddings(path, tokens=tmp_path / "t.txt"), ["a", "b"], [[0.5, 7, 2], [2, 3, 4.5]]
    )


@pytest.mark.parametrize("index", [words(300), range(300)])
def test_frames_are_aligned_by_their_index(index):
    frame = pd.DataFrame(clustered(300), index)
    shuffled = frame.sample(frac=1, random_state=0)
    assert align(frame, shuffled, k=[10]).scores["alignment"].to_pylist() == [1]


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        (
            "t.txt.gz",
            lambda path: path.write_bytes(gzip.compress(b"a\n" * 2**20) * 100),
            "unpacks to",
        ),
        (
            "t.json.gz",
            lambda path: path.write_bytes(gzip.compress(b" " * 2**21) * 100),
            "unpacks to",
        ),
        ("t.txt", lambda path: path.write_text("a" * 10**5), "a token is longer"),
        ("t.txt", lambda path: path.write_text("a\n" * 10**6), "more than 1,012 tokens"),
        (
            "t.parquet",
            lambda path: pq.write_table(
                pa.table(
                    {"word": pa.DictionaryArray.from_arrays(np.zeros(10**5, "i4"), ["a" * 2000])}
                ),
                path,
                store_schema=False,
            ),
            "unpacks to",
        ),
    ],
)
def test_a_small_file_that_grows_without_bound_is_refused(tmp_path, name, write, message):
    write(tmp_path / name)
    tracemalloc.start()
    try:
        with pytest.raises(ConceptAtlasError, match=message):
            load_embeddings(VECTORS, tokens=tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()
