import numpy as np
import pytest
import torch
import transformers
from transformers import AutoModel, AutoTokenizer

from conceptatlas import ConceptAtlasError
from conceptatlas.editing.export import export_model
from samples import downloaded
from tiny_models import FAMILIES, patches_for, write_language_model

KINDS = {"t5": "AutoModelForSeq2SeqLM", "gpt2": "AutoModelForCausalLM"}


def check_export(source, family, tied_output, target, is_tied=True):
    patches = patches_for(source, seeds=1)
    export_model(source, patches, tied_output, target)
    patch, changed = patches.of("edit", 0), set()
    for kind in (getattr(transformers, KINDS.get(family, "AutoModelForMaskedLM")), AutoModel)[::-1]:
        before, after = kind.from_pretrained(source), kind.from_pretrained(target)
        for name, old in before.state_dict().items():
            if (family, tied_output, name) == ("t5", "keep", "lm_head.weight"):
                old = old * 16**-0.5  # an untied T5 no longer scales its last states
            if not torch.equal(old, new := after.state_dict()[name]):
                rows = (old != new).any(dim=1).nonzero().ravel()
                np.testing.assert_array_equal(rows, patch.token_ids)
                np.testing.assert_array_equal(new[rows], patch.rows)
                changed.add(new.data_ptr())
    assert after.get_input_embeddings().weight.data_ptr() in changed
    follows = after.get_output_embeddings().weight.data_ptr() in changed
    assert follows == (is_tied and tied_output == "follow")
    text = "The Indian cook."
    assert AutoTokenizer.from_pretrained(target)(text) == AutoTokenizer.from_pretrained(source)(
        text
    )


@pytest.mark.parametrize("tied_output", ["follow", "keep"])
@pytest.mark.parametrize("family", FAMILIES)
def test_after_reloading_only_the_chosen_rows_differ(tmp_path, family, tied_output):
    check_export(
        write_language_model(tmp_path / "m", family), family, tied_output, tmp_path / "out"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m", "out"]


def test_an_output_layer_of_its_own_never_follows(tmp_path):
    source = write_language_model(tmp_path / "m", "gpt2", tie_word_embeddings=False)
    check_export(source, "gpt2", "follow", tmp_path / "out", is_tied=False)


@pytest.mark.slow
@pytest.mark.network
def test_the_real_albert_keeps_its_output_layer(tmp_path):
    source = downloaded("albert/albert-base-v2")
    check_export(source, "albert", "keep", tmp_path / "out")


def test_a_patch_for_another_model_and_a_model_without_its_head_are_refused(tmp_path):
    patches = patches_for(write_language_model(tmp_path / "a", "bert"))
    other = write_language_model(tmp_path / "b", "bert", initializer_range=0.1)
    with pytest.raises(ConceptAtlasError, match="not the one that the edit was made from"):
        export_model(other, patches, "follow", tmp_path / "out")
    AutoModel.from_pretrained(tmp_path / "a").save_pretrained(tmp_path / "a")
    with pytest.raises(ConceptAtlasError, match="its answers would be random"):
        export_model(tmp_path / "a", patches, "follow", tmp_path / "out")
    assert not (tmp_path / "out").exists()
