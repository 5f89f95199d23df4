import bz2
import gzip
import lzma
import pickle

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model
from hypothesis import given
from hypothesis import strategies as st

from conceptatlas import ConceptAtlasError, load_embeddings
from samples import AWKWARD_TOKENS, clustered, column, vector_text, words

TOKENS = [*AWKWARD_TOKENS, ". . .", "at name@domain.com", "route 66", "", " ", "a\rb"]
VECTORS = clustered(len(TOKENS), 6)
CLEAN = vector_text(TOKENS, VECTORS)
HEADER = f"{len(TOKENS)} 6\n"


def load(tmp_path, content, **options):
    path = tmp_path / "vectors.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_embeddings(path, **options)


def quote(token):
    return '"' + token.replace('"', '""') + '"'


def quoted_csv(separator, decimal="."):
    tokens = map(quote, TOKENS)
    values = [[str(value).replace(".", decimal) for value in row] for row in VECTORS]
    return vector_text(tokens, values, separator)


SAVED_AS = {
    "glove": CLEAN,
    "word2vec": HEADER + CLEAN,
    "trailing spaces": HEADER + CLEAN.replace("\n", " \n"),
    "no last line feed": CLEAN[:-1],
    "bom": "\ufeff" + CLEAN,
    "bom and header": "\ufeff" + HEADER + CLEAN,
    "crlf": (HEADER + CLEAN).replace("\n", "\r\n"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n"),
    "title": "GloVe 6B vectors, exported in 2024\n" + CLEAN,
    "title and header": "My vectors\n" + HEADER + CLEAN,
    "column names": "word d1 d2 d3 d4 d5 d6\n" + CLEAN,
    "tabs": vector_text(TOKENS, VECTORS, "\t"),
    "quoted tabs": quoted_csv("\t"),
    "tabs quoted where needed": vector_text(
        [quote(token) if '"' in token else token for token in TOKENS], VECTORS, "\t"
    ),
    "csv": quoted_csv(","),
    "pandas csv": ",0,1,2,3,4,5\n" + quoted_csv(","),
    "semicolons and decimal commas": quoted_csv(";", ","),
    "gzip": gzip.compress((HEADER + CLEAN).encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, form):
    embeddings = load(tmp_path, SAVED_AS[form])
    assert column(embeddings, "token") == column(embeddings, "text") == TOKENS
    assert column(embeddings, "excluded") == [None] * len(TOKENS)
    np.testing.assert_array_equal(embeddings.vectors, VECTORS)


@pytest.mark.parametrize(
    "text",
    [
        "a  1.5   2.5\nb c 3.5    4.5\n",
        "a\t1.5 2.5\nb c\t3.5 4.5\n",
        "a 1.5 2.5\rb c 3.5 4.5\r",
        "a 15E-1 +2.5\nb c 3.5 4.50\n",
    ],
)
def test_uneven_spacing_and_other_notations(tmp_path, text):
    embeddings = load(tmp_path, text)
    assert column(embeddings, "token") == ["a", "b c"]
    assert embeddings.vectors.tolist() == [[1.5, 2.5], [3.5, 4.5]]


@given(st.lists(st.binary(min_size=1, max_size=6), min_size=1, max_size=8))
def test_no_byte_of_a_token_in_a_binary_file_is_changed(tmp_path, raw):
    raw = [b"first", *(b"w" + token.translate(None, b" \n") for token in raw)]
    values = np.array([0.5, -1.5, 2.5], "<f4").tobytes()
    content = b"%d 3\n" % len(raw) + b"".join(token + b" " + values for token in raw)
    assert column(load(tmp_path, content, token_style="words"), "bytes") == raw


@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1, max_size=6), min_size=1))
def test_no_character_of_a_token_in_a_text_file_is_changed(tmp_path, tokens):
    raw = [b"first", *(token.encode().translate(None, b" \t\n\0") for token in tokens)]
    lines = b"".join(token + b" 0.5 -1.5 2.5\n" for token in raw)
    assert column(load(tmp_path, lines, token_style="words"), "bytes") == raw


@pytest.mark.parametrize("line", [1, 3, 300])
@pytest.mark.parametrize(
    "broken",
    [
        "x 0.1 0.2 0.3",
        "x 0.1",
        "x 0.1 0.2 0.3 0.4 0.5",
        "x 0.1 oops 0.3 0.4",
        "x 0.1 0.2 0.3 0.4y 0.1 0.2 0.3 0.4",
        "0.1 0.2 0.3 0.4",
        "x 0.1 0.2 0.3 1_0",
    ],
)
def test_a_broken_line_is_named(tmp_path, line, broken):
    lines = vector_text(words(299), clustered(299, 4)).splitlines()
    lines.insert(line - 1, broken)
    with pytest.raises(ConceptAtlasError, match=f"vectors.txt, line {line}: "):
        load(tmp_path, "\n".join(lines))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("just some\nprose\n", "not a vector file"),
        ("3 2\na 1.0 2.0\n", "line 1: the header announces 3 vectors, but there are 1"),
        ("1 3\na 1.0 2.0\n", "line 2: expected a token and 3 values"),
        ("99999999999 300\na 1.0 2.0\n", "The limits are"),
        (b"9999999999 2\na \0\0\x80?\0\0\x80?", "The limits are"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-40], "cannot be read"),
        ("0.1 0.2 0.3\n0.4 0.5 0.6\n", "values but no tokens"),
        ('"a\nb",0.1,0.2\nc,0.3,0.4\n', "line 1: "),
        (pickle.dumps({"a": 1}), "a pickle, which is never loaded"),
        (b"PK\x03\x04....", "Unpack it"),
        (b"GGUF\x03\0\0\0", "GGUF"),
        (bytes(100), "neither UTF-8 text"),
        ("a 0.0 0.0\nb nan 1.0\n", "No token .* is left .*1 non_finite, 1 zero"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_an_unusable_file_says_why(tmp_path, content, message):
    with pytest.raises(ConceptAtlasError, match=message):
        load(tmp_path, content)


def test_quotes_stay_when_the_file_does_not_need_them(tmp_path):
    embeddings = load(tmp_path, '"a"\t1.0\t2.0\nb\t3.0\t4.0\n')
    assert column(embeddings, "token") == ['"a"', "b"]


def test_text_in_another_encoding_is_refused_with_its_line(tmp_path):
    with pytest.raises(ConceptAtlasError, match=r"line 2: this is not UTF-8.*iconv"):
        load(tmp_path, "tea 0.5 1.5\ncafé 1.0 2.0\n".encode("latin-1"))
    with pytest.raises(ConceptAtlasError, match="UTF-8"):
        load(tmp_path, CLEAN.encode("utf-16"))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.bin.gz", "v.vec.gz"])
def test_files_that_gensim_writes(tmp_path, name):
    tokens = list(dict.fromkeys(AWKWARD_TOKENS))
    keyed = KeyedVectors(6)
    keyed.add_vectors(tokens, VECTORS[: len(tokens)])
    keyed.save_word2vec_format(str(tmp_path / name), binary=".bin" in name)
    embeddings = load_embeddings(tmp_path / name)
    assert column(embeddings, "token") == tokens
    np.testing.assert_array_equal(embeddings.vectors, keyed.vectors)


def test_word2vec_binary_with_line_feeds_half_characters_and_a_cut(tmp_path):
    raw = [b"a", b"\xe6\x97", b"a"]
    records = (
        token + b" " + row.tobytes() + b"\n" for token, row in zip(raw, VECTORS, strict=False)
    )
    content = b"3 6\n" + b"".join(records)
    embeddings = load(tmp_path, content)
    assert column(embeddings, "bytes") == raw
    np.testing.assert_array_equal(embeddings.vectors, VECTORS[:3])
    with pytest.raises(ConceptAtlasError, match="breaks off at vector 3 of the 3"):
        load(tmp_path, content[:-5])
    with pytest.raises(ConceptAtlasError, match="goes on after the 2 vectors"):
        load(tmp_path, b"2" + content[1:])


@pytest.mark.parametrize(("shortest", "longest"), [(3, 6), (1, 2), (5, 5), (1, 0)])
def test_a_fasttext_model_gives_the_word_vectors_that_gensim_does(tmp_path, shortest, longest):
    sentences = [["naïve", "日本語", "שלום", "a", "embedding", "nan"]] * 5
    model = FastText(
        sentences, vector_size=8, min_n=shortest, max_n=longest, bucket=97, min_count=1, workers=1
    )
    path = tmp_path / "model.bin"
    save_facebook_model(model, str(path))
    embeddings = load_embeddings(path)
    assert column(embeddings, "token") == model.wv.index_to_key
    np.testing.assert_allclose(embeddings.vectors, model.wv.vectors, atol=1e-7)
    with pytest.raises(ConceptAtlasError, match="incomplete fastText model"):
        load(tmp_path, path.read_bytes()[:300])
