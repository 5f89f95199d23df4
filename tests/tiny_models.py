"""Tiny random language models of each family, with a tokenizer that knows the demo's words."""

import re
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.datasets.catalogue import locate
from conceptatlas.datasets.settings import DataSource
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.selection import choose_tokens
from conceptatlas.editing.settings import Edit, Group, MethodOptions
from conceptatlas.evaluation.partitions import ClusteredEmbeddings

FAMILIES = ("albert", "bert", "t5", "gpt2")
GROUP = {"words": ["Indian", "Pakistani"], "seed_words": ["sharma"], "add": ["indian", "pakistani"]}
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "<extra_id_0>"]
_SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
_ENCODER = _SMALL | {"intermediate_size": 32, "initializer_range": 0.3}


def demo(role):
    return locate(role, DataSource(source="demo"))


def write_language_model(folder, family, **options):
    text = " ".join(path.read_text() for path in sorted(Path(demo("bbq").path).parent.iterdir()))
    known = sorted(set(re.findall(r"\w+|[^\w\s]", text.lower())) - {"swedish"})
    vocabulary = [*SPECIAL, *known, "swed", "##ish"]
    tokenizer = Tokenizer(
        models.WordPiece({at: n for n, at in enumerate(vocabulary)}, unk_token="[UNK]")
    )
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    frame = {"t5": "$A [SEP]", "gpt2": "$A"}.get(family, "[CLS] $A [SEP]")
    pair = {"t5": "$A [SEP] $B [SEP]", "gpt2": "$A $B"}.get(family, f"{frame} $B:1 [SEP]:1")
    tokenizer.post_processor = processors.TemplateProcessing(
        frame, pair, special_tokens=[("[CLS]", 2), ("[SEP]", 3)]
    )
    tokenizer.add_special_tokens(SPECIAL)
    roles = {
        "pad_token": "[PAD]",
        "unk_token": "[UNK]",
        "mask_token": "[MASK]",
        "bos_token": "[CLS]",
    }
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **roles).save_pretrained(
        folder
    )
    kind, sizes = {
        "albert": ("AlbertForPreTraining", _ENCODER | {"embedding_size": 8}),
        "bert": ("BertForPreTraining", _ENCODER),
        "t5": (
            "T5ForConditionalGeneration",
            _SMALL | {"d_ff": 32, "d_kv": 8, "decoder_start_token_id": 0, "eos_token_id": 3},
        ),
        "gpt2": ("GPT2LMHeadModel", _SMALL | {"initializer_range": 0.3}),
    }[family]
    torch.manual_seed(0)
    kind = getattr(transformers, kind)
    model = kind(kind.config_class(vocab_size=len(vocabulary), **sizes | options))
    if (bias := model.get_output_embeddings().bias) is not None:
        torch.nn.init.normal_(bias)
    model.save_pretrained(folder)
    return folder


def patches_for(folder, method="resample", seeds=2):
    embeddings = load_embeddings(folder)
    model = ClusteredEmbeddings(embeddings, find_hierarchy(embeddings, k=[8, 4]))
    chosen = choose_tokens(model, "tiny", [Group.parse(GROUP)], None)
    return Patches(make_patches(model, chosen, Edit(method, 1), MethodOptions(seeds=seeds)))
