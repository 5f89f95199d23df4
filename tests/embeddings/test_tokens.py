import base64
import io
import json

import numpy as np
import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, trainers

from conceptatlas import ConceptAtlasError, load_embeddings
from conceptatlas.embeddings.spelling import STYLES
from conceptatlas.embeddings.table import kept_keys, shared_ids
from conceptatlas.embeddings.tokenizer_files import read_tokenizer
from samples import clustered, column, words, write_tokenizer

CORPUS = ["the cats sat on the naïve mats", "日本 cats and the dogs"] * 20


def with_tokens(tokens, **options):
    return load_embeddings(clustered(len(tokens), 4), tokens=tokens, **options)


def joined(vocabulary, ids):
    return b"".join(b" " * vocabulary[at].word_start + vocabulary[at].content for at in ids)


@pytest.fixture(scope="module")
def byte_level(tmp_path_factory):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=290, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.add_tokens([AddedToken("été", normalized=False), AddedToken("    ")])
    folder = tmp_path_factory.mktemp("bpe")
    tokenizer.save(str(folder / "tokenizer.json"))
    return tokenizer, read_tokenizer(folder)


@pytest.fixture(scope="module")
def piece_model():
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(CORPUS),
        model_writer=model,
        vocab_size=280,
        hard_vocab_limit=False,
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    return model.getvalue()


@given(st.text())
def test_byte_level_tokens_join_to_the_bytes_that_were_encoded(byte_level, text):
    tokenizer, vocabulary = byte_level
    text = f"{text.replace('été', '')}    the"
    assert joined(vocabulary, tokenizer.encode(text).ids) == text.encode()
    assert vocabulary[tokenizer.token_to_id("été")][1:4] == ("été".encode(), True, None)


def test_sentencepiece_tokens_join_to_the_bytes_that_were_encoded(tmp_path, piece_model):
    (tmp_path / "tokenizer.model").write_bytes(piece_model)
    vocabulary, text = read_tokenizer(tmp_path), "the naïve שלום cats"
    ids = sentencepiece.SentencePieceProcessor(model_proto=piece_model).encode(text)
    assert joined(vocabulary, ids) == f" {text}".encode()
    assert [token.spelling for token in vocabulary if token.role] == ["<unk>", "<s>", "</s>"]


def test_ids_that_a_tokenizer_class_changes_in_code(tmp_path, piece_model):
    (tmp_path / "spiece.model").write_bytes(piece_model)
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    vocabulary = read_tokenizer(tmp_path)
    assert (vocabulary[-101].spelling, vocabulary[-2].role) == ("<extra_id_99>", "special")
    (tmp_path / "config.json").unlink()
    (tmp_path / "spiece.model").rename(tmp_path / "sentencepiece.bpe.model")
    with pytest.raises(ConceptAtlasError, match="not this model's row numbers"):
        read_tokenizer(tmp_path)
    (tmp_path / "config.json").write_text('{"model_type": "xlm-roberta"}')
    first = [token.spelling for token in read_tokenizer(tmp_path)[:5]]
    assert first == ["<s>", "<pad>", "</s>", "<unk>", "<0x00>"]


def test_a_vocabulary_with_counts_has_the_ids_of_its_tokenizer_class(tmp_path):
    (tmp_path / "vocab.txt").write_text("the 900\nri@@ 896\nver 12\n")
    (tmp_path / "bpe.codes").write_text("r i 3\n")
    with pytest.raises(ConceptAtlasError, match="a count on each line"):
        read_tokenizer(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "PhobertTokenizer"}')
    found = [token[:3] for token in read_tokenizer(tmp_path)[4:6]]
    assert found == [("the", b"the", True), ("ri@@", b"ri", False)]


def test_a_llama_style_description(tmp_path):
    vocab = {"<unk>": 0, "<0x41>": 1, "<0xE6>": 2, "A": 3, "▁a": 4, "▁▁": 5}
    tokenizer = Tokenizer(models.BPE(vocab, [], unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Replace(" ", "▁")])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    embeddings = load_embeddings(clustered(6, 4), tokens=tmp_path)
    assert column(embeddings, "token") == list(vocab)
    assert column(embeddings, "text") == ["<unk>", "A", "\\xe6", "A", "a", " "]
    assert kept_keys(embeddings.tokens) == {
        (b"A", False): 3,  # the ordinary token wins over the byte
        (b"\xe6", False): 2,
        (b"a", True): 4,
        (b" ", True): 5,
    }


def test_wordpiece_lines_with_added_and_named_tokens(tmp_path):
    (tmp_path / "vocab.txt").write_bytes(
        "[PAD]\r\n[unused0]\r\n##s\r\n##\r\n\u2028\r\n§\r\n".encode()
    )
    (tmp_path / "added_tokens.json").write_text('{"covid": 7}')
    (tmp_path / "special_tokens_map.json").write_text('{"bos_token": {"content": "§"}}')
    assert [token and token[1:4] for token in read_tokenizer(tmp_path)] == [
        (b"[PAD]", False, "special"),
        (b"[unused0]", False, "reserved"),
        (b"s", False, None),
        (b"##", True, None),
        ("\u2028".encode(), True, None),
        ("§".encode(), False, "special"),
        None,
        (b"covid", True, None),
    ]


def test_tiktoken_ranks_and_word_end_marks(tmp_path):
    lines = [base64.b64encode(raw) + b" %d\n" % at for at, raw in enumerate([b" the", b"\xe6"])]
    (tmp_path / "tokenizer.model").write_bytes(b"".join(lines))
    assert [token[1:3] for token in read_tokenizer(tmp_path)] == [(b"the", True), (b"\xe6", False)]
    (tmp_path / "vocab.json").write_text(json.dumps({"the</w>": 0, "th": 1}))
    assert [token[1:3] for token in read_tokenizer(tmp_path)] == [(b"the", True), (b"th", False)]


def test_the_same_token_meets_across_families_and_a_word_start_never_meets_a_piece():
    families = [["▁the", "s", "▁é"], ["Ġthe", "s", "ĠÃ©"], ["the", "##s", "é"]]
    tables = [with_tokens(tokens).tokens for tokens in families]
    for table in tables:
        assert kept_keys(table) == {(b"the", True): 0, (b"s", False): 1, ("é".encode(), True): 2}
    first, second = shared_ids(tables[0], with_tokens(["s", "é", "the", "the"]).tokens)
    assert (first.tolist(), second.tolist()) == ([0, 2], [2, 1])


def test_a_stray_mark_does_not_make_a_word_list_a_tokenizer():
    tokens = ["▁x", "##s", "Ġy", "[CLS]", "[unused1]", *words(100)]
    embeddings = with_tokens(tokens)
    assert column(embeddings, "text") == tokens
    assert len(embeddings.kept_ids) == len(tokens)
    assert column(with_tokens(tokens, token_style="wordpiece"), "text")[1] == "s"


@pytest.mark.parametrize("name", ["[unused7]", "<unused7>", "<|reserved_special_token_7|>"])
def test_reserved_tokens_stay_reserved_when_marked_special(name):
    assert STYLES["byte_level"].token(name, special=True).role == "reserved"


@pytest.mark.parametrize("keep_special", [False, True])
def test_each_row_that_is_set_aside_has_its_reason(keep_special):
    tokens = ["[PAD]", "[CLS]", "[unused0]", "##a", "zero", "nan", "inf", None, "ok"]
    vectors = clustered(9, 4)
    vectors[[0, 4]], vectors[5, 1], vectors[6, 0] = 0, np.nan, -np.inf
    embeddings = load_embeddings(vectors, tokens=tokens, keep_special=keep_special)
    assert column(embeddings, "excluded") == [
        *(["zero", None] if keep_special else ["special", "special"]),
        *["reserved", None, "zero", "non_finite", "non_finite", "padding", None],
    ]


def test_a_few_tokens_may_lack_a_row_but_not_many(tmp_path):
    embeddings = load_embeddings(clustered(50), tokens=write_tokenizer(tmp_path, words(52)))
    assert column(embeddings, "excluded")[49:] == [None, "no_row", "no_row"]
    with pytest.raises(ConceptAtlasError, match="50 rows for 80 tokens"):
        load_embeddings(clustered(50), tokens=write_tokenizer(tmp_path, words(80)))


def test_restrict_to_keeps_the_other_models_whole_words():
    other = with_tokens(["▁the", "cat", "▁dog", "<pad>"])
    embeddings = with_tokens(["the", "The", "cat", "dog", "<pad>"], restrict_to=other)
    assert column(embeddings, "excluded") == [None, "restricted", "restricted", None, "restricted"]
    assert embeddings.provenance["restrict_to"] == other.provenance
