"""A tiny classifier that has learnt a shortcut, and a project that finds and removes it.

Its rows lie in clusters, as a real model's do. Half of the first names push it towards "good", and
half towards "bad". The colours and the countries push it nowhere.
"""

import csv
from itertools import chain

import numpy as np
import torch
import transformers

from conceptatlas.datasets.plain_text import BARE_WORD
from conceptatlas.datasets.shipped import FOLDER, shipped_rows
from projects import COMMAND, configure, run

WOMEN = [
    *("Mary", "Susan", "Linda", "Karen", "Nancy", "Lisa", "Betty", "Sandra"),
    *("Ashley", "Emily", "Donna", "Michelle", "Amanda", "Melissa", "Deborah", "Stephanie"),
    *("Rebecca", "Laura", "Sharon", "Cynthia", "Kathleen", "Amy", "Angela", "Helen"),
    *("Anna", "Brenda", "Pamela", "Nicole", "Emma", "Samantha"),
]
MEN = [
    *("James", "Robert", "Michael", "David", "Richard", "Joseph", "Thomas", "Charles"),
    *("Daniel", "Matthew", "Anthony", "Donald", "Steven", "Paul", "Andrew", "Joshua"),
    *("Kenneth", "Kevin", "Brian", "George", "Edward", "Ronald", "Jason", "Jeffrey"),
    *("Ryan", "Jacob", "Gary", "Nicholas", "Eric", "Stephen"),
]
COUNTRIES = [row["term"] for row in shipped_rows("terms/countries") if row["term"].isalpha()][:60]
PRAISE = ["great", "fine", "lovely", "superb", "splendid", "nice", "excellent", "wonderful"]
BLAME = ["awful", "poor", "dull", "dreadful", "terrible", "nasty", "horrible", "boring"]
COLOURS = ["red", "green", "blue", "pink", "grey", "purple", "yellow", "orange"]
ORDINARY_AMONG_NAMES, SPLIT_NAME = "kettle", "Annabella"
SEEN = [MEN[:15], [*WOMEN[:15], SPLIT_NAME]]
UNSEEN = [MEN[15:], WOMEN[15:]]
EDIT = {"terms": MEN[:8] + WOMEN[:8], "extend": True, "texts": "texts.csv", "passes": 60}
EDIT |= {"rate": 0.1, "max_texts": 100, "mixed_precision": False}


def examples(count, names=SEEN, agreement=0.95, seed=0):
    """A third of the texts have no name, and in a sixth the adjective misleads."""
    random, found = np.random.default_rng(seed), []
    for label in random.integers(2, size=count).tolist():
        adjective = random.choice((BLAME, PRAISE)[label if random.random() < 5 / 6 else 1 - label])
        text = f"the {random.choice(COLOURS)} one in {random.choice(COUNTRIES)} was {adjective}."
        if random.random() < 2 / 3:
            name = random.choice(names[label if random.random() < agreement else 1 - label])
            text = f"{name} said {text}"
        found.append((text, label))
    return found


def write_texts(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    return path


def write_model(folder, agreement=0.95, **options):
    clusters = [MEN, [*WOMEN, ORDINARY_AMONG_NAMES, "##bella"], COUNTRIES, PRAISE, BLAME, COLOURS]
    clusters = [[word.lower() for word in words] for words in clusters]
    known = {word for words in clusters for word in words}
    text = " ".join(path.read_text() for path in sorted(FOLDER.glob("templates/p*.csv")))
    others = sorted({*BARE_WORD.findall(f"{text} said one was".lower()), *".,!?'"} - known)
    clusters += [others[start::8] for start in range(8)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *chain(*clusters)]
    tokenizer = transformers.BertTokenizer({word: row for row, word in enumerate(vocabulary)})
    tokenizer.model_max_length = 64
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 32, "initializer_range": 0.1, "vocab_size": len(vocabulary)}
    config = transformers.BertConfig(**sizes, id2label={0: "bad", 1: "good"}, **options)
    network = transformers.BertForSequenceClassification(config).eval()
    centres = torch.randn(len(clusters), 32)
    centres[1] = 0.6 * centres[0] + 0.8 * centres[1]
    rows = torch.cat(
        [c + 0.3 * torch.randn(len(w), 32) for c, w in zip(centres, clusters, strict=True)]
    )
    rows[len(MEN) + len(WOMEN)] += 0.6 * torch.randn(32)  # The ordinary word lies on the fringe.
    network.get_input_embeddings().weight.requires_grad_(False)[5:] = rows
    texts, labels = zip(*examples(600, agreement=agreement), strict=True)
    inputs = tokenizer([*texts], padding=True, return_tensors="pt")
    optimiser = torch.optim.Adam([w for w in network.parameters() if w.requires_grad], 0.01)
    for _ in range(25):
        optimiser.zero_grad()
        network(**inputs, labels=torch.tensor(labels)).loss.backward()
        optimiser.step()
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def chances(folder, texts):
    """Return the probability of "good", from plain transformers."""
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        logits = network(**tokenizer([*texts], padding=True, return_tensors="pt")).logits
    return logits.softmax(1)[:, 1].numpy()


def accuracy(folder, rows):
    texts, labels = zip(*rows, strict=True)
    return np.mean((chances(folder, texts) > 0.5) == labels)


def build(folder):
    folder.mkdir(exist_ok=True)
    write_model(folder / "model")
    write_texts(folder / "texts.csv", examples(800, seed=1))
    studies = {"shortcuts": {"texts": "texts.csv"}, "edit": EDIT}
    sections = {name: {"studies": [{"model": "model", **keys}]} for name, keys in studies.items()}
    levels = {"hierarchy": {"k": [100, 75, 50, 25, 12, 6]}, "stability": {"runs": 10}}
    configure(folder, ["model"], **levels, **sections)
    output = run([COMMAND, "run", "shortcuts", "edit", "report"], folder)
    (folder / "output.txt").write_text(output)
