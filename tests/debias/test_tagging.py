import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, f1_score
from transformers import AutoTokenizer

from conceptatlas.datasets.benchmarks import tagged_sentences
from conceptatlas.debias import tagger as tagger_module
from conceptatlas.debias.damage import damage_rows
from conceptatlas.debias.runner import BiasRunner
from conceptatlas.debias.tagger import Tagger
from conceptatlas.lm.settings import TrainingSettings
from conceptatlas.lm.word_windows import word_windows
from conceptatlas.scoring.items import bias_items
from conceptatlas.scoring.preferences import Variant
from conceptatlas.scoring.settings import ScoringSettings
from tiny_models import demo, patches_for, write_language_model

FILES = {role: demo(role) for role in ("train", "test", "wikipedia")}
SENTENCES = tagged_sentences("pos", FILES, {})
QUICK = {"learning_rate": 0.02, "mixed_precision": False}
ITEMS = bias_items({"bbq": [demo("bbq")]}, (), 1)


def test_every_word_has_one_first_piece_whatever_the_length(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(write_language_model(tmp_path, "bert"))
    sentences = [["Swedish", "\u200b", "cook", "[SEP]", *["the"] * 9], [".-" * 20, "cook"]]
    windows = word_windows(tokenizer, sentences, 8)
    assert all(len(at.ids) <= 8 and (at.ids[0], at.ids[-1]) == (2, 3) for at in windows)
    firsts = [
        (at.sentence, tokenizer.decode(at.ids[first])) for at in windows for first in at.firsts
    ]
    assert firsts == [
        *((0, piece) for piece in ("swed", "[UNK]", "cook", "[", *["the"] * 9)),
        *((1, piece) for piece in (".", "cook")),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("family", ["albert", "bert", "t5"])
def test_a_tagger_learns_and_its_encoder_goes_back_under_the_pretrained_head(tmp_path, family):
    folder = write_language_model(tmp_path / "m", family)
    patch = patches_for(folder).of("edit", 0)
    settings = TrainingSettings(epochs=25, max_length=8, batch_size=64, **QUICK)
    tagger = Tagger(folder, SENTENCES, settings, 0)
    model = BiasRunner(folder, ITEMS, ScoringSettings())
    unedited = model.answer()[0]
    assert model.answer_tuned(tagger.model, None, "follow").equals(unedited)

    tagger.tune(patch, tmp_path / "work")
    tagger.save(tmp_path / "weights", tmp_path / "work")
    restored = Tagger(folder, SENTENCES, settings, 0)
    restored.restore(tmp_path / "weights")
    tags = restored.predict(set(patch.token_ids.tolist())).filter(pc.field("split") == "test")
    test = SENTENCES.filter(pc.field("split") == "test")
    assert accuracy_score(test["tags"].to_pylist(), tags["tags"].to_pylist()) > 0.8
    has_word = ["Indian" in words for words in test["words"].to_pylist()]
    assert any(has_word)
    assert all(tags["has_edited_token"].to_numpy()[has_word])

    head = model.predictor.output.weight.clone()
    tuned = model.answer_tuned(restored.model, patch, "keep")
    assert torch.equal(model.predictor.output.weight, head)
    tables = model.predictor.model.table, restored.model.table
    assert torch.equal(*tables)
    assert not tuned["preference"].equals(unedited["preference"])


@pytest.mark.slow
def test_an_interrupted_fine_tune_resumes_to_the_same_weights(tmp_path, monkeypatch, caplog):
    folder = write_language_model(tmp_path / "m", "bert")
    settings = TrainingSettings(epochs=3, checkpoint_steps=3, **QUICK)

    batches = []

    def tuned(work, patch=None):
        tagger = Tagger(folder, SENTENCES, settings, 0)
        tagger.tune(patch, tmp_path / work)
        return tagger.model.network.classifier.weight

    def collate_until_killed(examples, collate=tagger_module._collate):
        if list(tmp_path.glob("cut/*/checkpoint-6/complete")):
            raise KeyboardInterrupt
        batches.append(examples)
        return collate(examples)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tagger_module, "_collate", collate_until_killed)
        tuned("cut")
    assert batches[0] != batches[4]  # each epoch has an order of its own
    (last,) = tmp_path.glob("cut/*/checkpoint-6")
    last.with_name("checkpoint-9").mkdir()  # as a kill in the middle of saving leaves it
    with caplog.at_level(logging.INFO, "conceptatlas"):
        tuned("cut", patches_for(folder).of("edit", 0))
        assert "resuming" not in caplog.text
        resumed = tuned("cut")
        assert "resuming from step 6" in caplog.text
    torch.testing.assert_close(resumed, tuned("whole"))


TAGS = st.sampled_from(["O", "O", "B-PER", "I-PER", "B-LOC", "I-LOC"])


@pytest.mark.filterwarnings("ignore:.*ill-defined")
@given(
    st.lists(st.lists(st.tuples(TAGS, TAGS, TAGS), min_size=1, max_size=9), min_size=2, max_size=6)
)
def test_damage_equals_seqeval(rows):
    gold, before, after = ([[word[side] for word in row] for row in rows] for side in range(3))
    sentences = pa.table(
        {"split": ["test"] * len(rows), "tags": gold, "is_demo": [False] * len(rows)}
    )
    for task, metric, oracle in (("ner", "f1", f1_score), ("pos", "accuracy", accuracy_score)):
        predictions = {
            variant: [pa.table({"tags": tags, "has_edited_token": np.arange(len(rows)) == 0})]
            for variant, tags in (
                (Variant(task=task), before),
                (Variant("edit", "m", 1, task), after),
            )
        }
        found = {
            (row["arm"], row["subset"], row["metric"]): row["value"] or 0
            for row in damage_rows(task, sentences, predictions)
        }
        assert found["none", "all", metric] == pytest.approx(oracle(gold, before))
        assert found["edit", "edited", metric] == pytest.approx(oracle(gold[:1], after[:1]))
        assert found["edit", "all", "overlap"] == pytest.approx(accuracy_score(before, after))
        if task == "pos":
            change = oracle(gold, after) - oracle(gold, before)
            assert found["edit", "all", "accuracy_change"] == pytest.approx(change)
