"""Tiny random language models of each family, with a tokenizer that knows the demo's words."""

import re
from pathlib import Path

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from conceptatlas import find_hierarchy, load_embeddings
from conceptatlas.datasets.catalogue import locate
from conceptatlas.datasets.settings import DataSource
from conceptatlas.datasets.shipped import FOLDER
from conceptatlas.debias.selection import choose_tokens
from conceptatlas.debias.settings import Group
from conceptatlas.editing.arms import make_patches
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import Edit, MethodOptions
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


HEADS = {
    "classifier": ("BertForSequenceClassification", {"id2label": {0: "bad", 1: "good"}}),
    "three labels": ("BertForSequenceClassification", {"id2label": dict(enumerate("ABC"))}),
    "regressor": ("BertForSequenceClassification", {"num_labels": 1}),
    "causal classifier": ("GPT2ForSequenceClassification", {}),
    "tagger": (
        "BertForTokenClassification",
        {"id2label": dict(enumerate(["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]))},
    ),
    "masked": ("BertForMaskedLM", {}),
    "causal": ("GPT2LMHeadModel", {}),
    "t5": ("T5ForConditionalGeneration", {"d_ff": 32, "d_kv": 8, "decoder_start_token_id": 0}),
    "bart": (
        "BartForConditionalGeneration",
        {
            "decoder_layers": 1,
            "decoder_attention_heads": 2,
            "init_std": 0.3,
            "scale_embedding": True,
        }
        | {"encoder_ffn_dim": 32, "decoder_ffn_dim": 32, "pad_token_id": 0},
    ),
    "headless": ("BertModel", {}),
}
SEARCH_HEADS = {
    "nli": (
        "BertForSequenceClassification",
        {"id2label": dict(enumerate(["ENTAILMENT", "NEUTRAL", "CONTRADICTION"]))},
    ),
    "decoder": ("LlamaModel", {"intermediate_size": 32}),
    "t5 encoder": ("T5EncoderModel", {"d_ff": 32, "d_kv": 8}),
}
# Each of the last three is of several pieces or words, and "land" is a word of its own.
PLACES = ["France", "Iraq", "Peru", "Kenya", "Turkey", "Nepal", "Iceland", "Finland", "Costa Rica"]


def write_audited_model(folder, head, dtype=torch.float32):
    """A tiny model that knows the shipped templates' words, and some countries and years."""
    shipped = [*FOLDER.glob("templates/*.csv"), FOLDER / "attributes.csv", FOLDER / "recall.csv"]
    text = " ".join([*(path.read_text() for path in shipped), "an ice fin land costa rica !"])
    text += " france iraq peru kenya turkey nepal ghana egypt italy spain paris lima baghdad"
    words = sorted({*re.findall(r"\w+|[^\w\s]", text.lower()), *map(str, range(1980, 2000))})
    vocabulary = [*SPECIAL[: 5 + (head != "bart")], *words, "##land", "##i"]
    tokenizer = transformers.BertTokenizer({word: n for n, word in enumerate(vocabulary)})
    if head == "t5":
        tokenizer.add_special_tokens({"extra_special_tokens": ["<extra_id_0>"]})
    tokenizer.model_max_length = 64
    tokenizer.save_pretrained(folder)
    kind, options = (HEADS | SEARCH_HEADS)[head]
    sizes = _SMALL | ({} if head in ("t5", "bart", "t5 encoder") else {"initializer_range": 0.3})
    sizes |= {"intermediate_size": 32} if "Bert" in kind else {}
    kind = getattr(transformers, kind)
    torch.manual_seed(0)
    model = kind(kind.config_class(vocab_size=len(vocabulary), **sizes | options))
    model.to(dtype).save_pretrained(folder)
    return folder


FEW_TEMPLATES = [f"{{term}} is {word}." for word in ("far", "good", "bad", "big")]
# An edit that needs no fit, for tests of all that comes before or after one.
QUICK = {"terms": PLACES, "templates": FEW_TEMPLATES, "method": "resample"}


def score(edited, metric, method="equalise", arm="edit"):
    rows = edited.scores.to_pylist()
    return next(
        row for row in rows if (row["metric"], row["method"], row["arm"]) == (metric, method, arm)
    )


def random_network(tokenizer, kind="BertForSequenceClassification", labels=(), **settings):
    torch.manual_seed(0)
    kind = getattr(transformers, kind)
    settings |= {"id2label": dict(enumerate(labels))} if labels else {}
    return kind(kind.config_class(**_ENCODER | {"vocab_size": len(tokenizer)} | settings)).eval()


def byte_tokenizer(special=(), merges=(), **options):
    """A token for each byte, and one for each pair in ``merges``, in which Ġ is a space."""
    tokens = [*sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    inner = Tokenizer(models.BPE({token: row for row, token in enumerate(tokens)}, [*merges]))
    inner.pre_tokenizer, inner.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    inner.add_special_tokens(["<s>", *special])
    if options.pop("opens", False):
        frame = [("<s>", inner.token_to_id("<s>"))]
        inner.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=frame)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, bos_token="<s>", **options)


def save_both(network, tokenizer, folder):
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@torch.no_grad()
def plain_logits(network, tokenizer, *texts, **options):
    """Return plain transformers' logits for one text or pair."""
    return network(**tokenizer(*texts, return_tensors="pt", **options)).logits[0]
