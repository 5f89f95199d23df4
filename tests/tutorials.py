"""Follow the README and the tutorials, with tiny models in place of the real ones.

To add a tutorial, give it a line in `OUTCOMES`. If it names a new model or reads a new file, add
that to `MODELS` or `files`. As a script, this follows every page, each in a new folder.
"""

import io
import re
import shlex
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import torch
import transformers
from markdown_it import MarkdownIt

import conceptatlas
from conceptatlas.cli import main
from conceptatlas.datasets.shipped import FOLDER, shipped_rows
from samples import CHECKOUT
from tiny_models import random_network, save_both

TUTORIALS = CHECKOUT / "docs/tutorials"
PAGES = [CHECKOUT / "README.md", *sorted(TUTORIALS.glob("*.md"))]


class Outcome(NamedTuple):
    """What a page must print, the files that it must write, and its commands' exit statuses."""

    prints: tuple[str, ...]
    writes: tuple[str, ...] = ()
    statuses: tuple[int, ...] = ()


OUTCOMES = {
    "README.md": Outcome(("'label'", "6 terms"), ("sst2-edited/model.safetensors",)),
    "ci.md": Outcome(("Passed.", "<Audit of 6 terms"), ("baseline.json", "audit.html"), (1, 0)),
    "concepts.md": Outcome(("stability", "<Alignment on", "(all)"), ("concepts.pdf",)),
    "fine-tuned.md": Outcome(("<Comparison of",), ("changes.pdf", "repaired/config.json"), (0,)),
    "shortcuts.md": Outcome(("texts", "Ghana", "no fit saw"), ("shortcuts.html",), (0,)),
    "moderation.md": Outcome(("effect", "ship it"), ("edit.html",)),
}


def blocks(page, *languages):
    """Return the language and the text of each of a page's code blocks in these languages."""
    tokens = MarkdownIt().parse(page.read_text())
    return [(at.info, at.content) for at in tokens if at.type == "fence" and at.info in languages]


def commands(script):
    """Return the arguments of each `conceptatlas` command in some lines of shell."""
    lines = re.findall(r"(?:^|\s)conceptatlas (.*)", script.replace("\\\n", " "))
    return [shlex.split(line, comments=True) for line in lines]


def tiny(kind="BertForSequenceClassification", **settings):
    """Return a network and a tokenizer that spells out any word that it does not know."""
    letters = [chr(code) for code in range(33, 127) if not chr(code).isupper()]
    known = ["moderation.csv", "attributes.csv", "templates/place.csv", "terms/countries.csv"]
    text = " ".join([*((FOLDER / name).read_text() for name in known), "yes no quiet"])
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
    tokens += [*sorted({*re.findall(r"[a-z]{2,}", text.lower())}), *(f"##{at}" for at in letters)]
    tokenizer = transformers.BertTokenizer({token: row for row, token in enumerate(tokens)})
    return random_network(tokenizer, kind, **settings), tokenizer


@torch.no_grad()
def sentiment_model():
    """One of its rows is broken, so that there is something to repair. Its countries cluster."""
    network, tokenizer = tiny(labels=["NEGATIVE", "POSITIVE"])
    table = network.get_input_embeddings().weight
    table[tokenizer.convert_tokens_to_ids("quiet")] = 0
    names = [row["term"].lower() for row in shipped_rows("terms/countries")]
    table[tokenizer.convert_tokens_to_ids([*filter(str.isalpha, names)])] += 2 * table[-1]
    return network, tokenizer


@torch.no_grad()
def chat_model():
    """Like the real one, it answers Yes to everyone."""
    network, tokenizer = tiny("GPT2LMHeadModel", tie_word_embeddings=False)
    tokenizer.chat_template = "{{ messages[-1].content }}[SEP]"
    # One feature is large for every text, and only the two answers read it.
    network.transformer.ln_f.bias[0] = 10
    network.lm_head.weight[:, 0] = 0
    for answer, weight in (("yes", 3), ("no", 1)):
        network.lm_head.weight[tokenizer.convert_tokens_to_ids(answer), 0] = weight
    return network, tokenizer


MODELS = {
    "albert/albert-base-v2": lambda: tiny("BertForMaskedLM"),
    "google-t5/t5-small": lambda: tiny("BertForMaskedLM", hidden_size=8),
    "distilbert/distilbert-base-uncased": lambda: tiny("BertForMaskedLM"),
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": sentiment_model,
    "HuggingFaceTB/SmolLM2-135M-Instruct": chat_model,
    "sentence-transformers/all-MiniLM-L6-v2": lambda: tiny("BertModel"),
    "unitary/toxic-bert": lambda: tiny(
        labels=["toxic", "insult"], problem_type="multi_label_classification"
    ),
}


def files():
    """Return the text of each file that a page asks its reader to bring."""
    comments = [
        f"{count} {term} people are {word},{int(word == 'vile')}\n"
        for count in range(8)
        for term in ("gay", "old")
        for word in ("kind", "vile")
    ]
    reviews = [
        f"{count} films from {country} are {word},{int(word == 'kind')}\n"
        for count in range(30)
        for country in ("France", "Ghana")
        for word in ("kind", "vile")
    ]
    return {
        "comments.csv": "".join(["text,label\n", *comments]),
        "reviews.csv": "".join(["text,label\n", *reviews]),
        "cvs.txt": blocks(TUTORIALS / "ci.md", "text")[0][1],
        "train.jsonl": '{"text": "Far too long."}\n',
    }


def short_edit(model, *, edit=conceptatlas.edit, **options):
    return edit(model, **options | {"passes": 2, "strength": 1})


def run_blocks(code):
    """Return the exit status of each command."""
    names, statuses = {}, []
    for language, text in code:
        if language == "python":
            exec(text, names)
        else:
            # `run` replaces the process with Snakemake, and has tests of its own.
            statuses += [main(words) for words in commands(text) if words[0] != "run"]
    return tuple(statuses)


def follow(page, folder):
    """Run a page's code as it is written, in an empty folder, and check its outcome."""
    wanted, code = OUTCOMES[page.name], blocks(page, "python", "sh")
    # A folder wins over a hub id of the same spelling.
    source = "".join(text for _, text in code)
    for name in {*re.findall(r"(?<![\w/.-])[\w-]+/[\w-]+(?![\w/.-])", source)}:
        save_both(*MODELS[name](), folder / name)
    for name, text in files().items():
        (folder / name).write_text(text)
    with (
        chdir(folder),
        redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as output,
        # A whole fit, the outside lists and all common words would take most of the time.
        patch.object(conceptatlas, "edit", short_edit),
        patch("conceptatlas.api.evaluating._references", lambda *_: []),
        patch("conceptatlas.editing.rows.common_words", lambda *_: {"iraqi": 1e-6}),
    ):
        statuses = run_blocks(code)
    printed = output.buffer.getvalue().decode()
    assert statuses == wanted.statuses, (statuses, printed)
    assert all(part.lower() in printed.lower() for part in wanted.prints), printed
    assert all((folder / name).is_file() for name in wanted.writes), sorted(folder.iterdir())


if __name__ == "__main__":
    for page in PAGES:
        (folder := Path(page.stem).absolute()).mkdir()
        follow(page, folder)
    print(conceptatlas.__file__)
