from collections import Counter

import numpy as np
import pyarrow as pa
import pytest
import torch
import transformers

from conceptatlas import ConceptAtlasError
from conceptatlas.io.tables import read_table, with_provenance
from conceptatlas.layers.extraction import Extractor
from conceptatlas.layers.occurrences import choose_occurrences, every_occurrence
from conceptatlas.layers.settings import ExtractionSettings, SamplingSettings
from conceptatlas.layers.vector_files import open_vectors, write_vectors
from tiny_models import FAMILIES, write_language_model

SENTENCES = [
    ["The", "Swedish", "players", "opened", "a", "market"],
    ["Oslo"],
    ["a", "Swedish", "bridge"],
]


def corpus(sentences):
    return with_provenance(pa.table({"words": sentences}), data={}, notice=None)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return {at: write_language_model(tmp_path_factory.mktemp(at), at) for at in FAMILIES}


def extracted(model, folder, sentences=SENTENCES, rows=None, **settings):
    wanted = every_occurrence(corpus(sentences))
    wanted = wanted if rows is None else wanted.take(rows)
    extractor = Extractor(model, ExtractionSettings(**settings))
    write_vectors(extractor.batches(sentences, wanted), len(wanted), folder)
    return open_vectors(folder), read_table(folder / "tokens.parquet")["token_id"].to_pylist()


def one_at_a_time(folder, family, pooling, stack):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder).eval()
    for words in SENTENCES:
        encoded = tokenizer(words, is_split_into_words=True)
        ids, owners = encoded["input_ids"], encoded.word_ids()
        if family == "gpt2":
            ids, owners = [tokenizer.bos_token_id, *ids], [None, *owners]
        extra = {"decoder_input_ids": torch.tensor([[0, *ids]])} if family == "t5" else {}
        for name, _ in [*model.named_modules()]:  # the last layer is read before a final norm
            if name.endswith(("ln_f", "final_layer_norm")) and (stack in name or not extra):
                model.set_submodule(name, torch.nn.Identity())
        with torch.no_grad():
            output = model(torch.tensor([ids]), output_hidden_states=True, **extra)
        states = torch.cat(output[f"{stack}_hidden_states" if extra else "hidden_states"]).numpy()
        owners = [None, *owners] if stack == "decoder" else owners
        for word in range(len(words)):
            pieces = states[:, [at for at, owner in enumerate(owners) if owner == word]]
            yield {"first": pieces[:, 0], "last": pieces[:, -1], "mean": pieces.mean(1)}[pooling]


@pytest.mark.parametrize("pooling", ["first", "last", "mean"])
@pytest.mark.parametrize(
    ("family", "stack"), [*((at, "encoder") for at in FAMILIES), ("t5", "decoder")]
)
def test_batches_give_what_each_sentence_gives_alone(models, tmp_path, family, stack, pooling):
    rows = [0, 1, 3, 6, 8, 9]
    vectors, tokens = extracted(
        models[family], tmp_path / "v", rows=rows, pooling=pooling, stack=stack
    )
    expected = np.stack(list(one_at_a_time(models[family], family, pooling, stack)), axis=1)
    np.testing.assert_allclose(list(vectors.values()), expected[:, rows], atol=2e-5)
    assert [token == -1 for token in tokens] == [False, True, False, False, True, False]


def test_a_long_sentence_is_cut_between_words_and_loses_none(models, tmp_path):
    words = SENTENCES[0] * 3
    whole, _ = extracted(models["bert"], tmp_path / "a", [words], max_length=9, layers=1)
    parts, _ = extracted(models["bert"], tmp_path / "b", [SENTENCES[0]] * 3, layers=1)
    assert list(whole) == [1]
    np.testing.assert_allclose(whole[1], parts[1], atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"), [({"layers": [7]}, "from 0 to 1"), ({"stack": "decoder"}, "one stack")]
)
def test_a_layer_that_the_model_lacks_is_refused(models, settings, message):
    with pytest.raises(ConceptAtlasError, match=message):
        Extractor(models["bert"], ExtractionSettings(**settings))


def test_each_word_is_capped_by_a_seeded_draw():
    text = corpus([["a", "b", "a"]] * 20 + [["rare", "c", "c"]])

    def chosen(**settings):
        return choose_occurrences(text, SamplingSettings(max_per_word=5, **settings))

    assert Counter(chosen()["word"].to_pylist()) == {"a": 5, "b": 5, "c": 2, "rare": 1}
    assert set(chosen(min_per_word=3)["word"].to_pylist()) == {"a", "b"}
    assert len(chosen(max_occurrences=7)) == 7
    assert chosen().equals(chosen())
    assert not chosen().equals(chosen(seed=1))
