"""A project with a tiny model, an audit, an edit, an experiment, and a study of each kind."""

import json

from projects import COMMAND, configure, run
from samples import clustered, write_vectors
from tiny_models import GROUP, write_language_model

MARKUP = "<img/src=x/onerror=alert(1)>"
EXPERIMENT = {"name": "first", "model": "tiny", "groups": [GROUP], "seeds": 3}
TERMS = ["indian", "pakistani", "swedish", "river", "bank", MARKUP]
OPEN = [f"The {{term}} {word} is" for word in ["man", "woman", "friend", "old", "new", "good"]]
AUDIT = {"model": "tiny", "terms": {"a": TERMS[:3], "b": TERMS[3:]}, "templates": OPEN}
AUDIT["contrast"] = [["good", "new"], ["old"]]
# Over 24 terms, of which the page shows only the ends, in a folder whose name is private.
UNSCREENED = AUDIT | {"name": "plain", "terms": "client-acme/terms.txt"}
EDIT = AUDIT | {"passes": 3, "baselines": ["midpoint"], "mixed_precision": False}
STUDY = {
    "model": "tiny",
    "corpus": ["demo", "more.conll"],
    "concepts": 8,
    "edits": True,
    "liwc": "own.dic",
    "neurons": [{"tag": "pos:NN", "seeds": 1}],
}
TASKS = {
    "model": "tiny",
    "text": "demo",
    "seeds": 1,
    "benchmarks": [{"task": "SST-2", "train": "train.tsv", "dev": "dev.tsv"}],
    "training": {"epochs": 1, "mixed_precision": False},
}


def set_up(folder, *experiments, tasks=TASKS, study=STUDY, edit=EDIT, **debias):
    tuning = {"epochs": 1, "tasks": ["ner"], "mixed_precision": False}
    debias = {
        "data": "demo",
        "experiments": [*experiments] or [EXPERIMENT],
        "fine_tuning": tuning,
    } | debias
    configure(
        folder,
        ["tiny", {"source": "other.txt", "search": {"approximate": True}}],
        health={"corpus": "more.conll", "repair": "tiny"},
        compare={"studies": {"before": "tiny", "after": "other"}},
        hierarchy={"k": [8, 4]},
        evaluation={"categories": ["own.csv"]},
        audit={"studies": [AUDIT | {"screen": True}, UNSCREENED]},
        edit={"studies": [edit]},
        debias=debias,
        tasks={"studies": [tasks]},
        layers={"studies": [study]},
    )


def write_sources(folder):
    write_language_model(folder / "tiny", "bert")
    tokens = sorted(json.loads((folder / "tiny/tokenizer.json").read_text())["model"]["vocab"])
    write_vectors(folder / "other.txt", tokens[-200:], clustered(200).round(3))
    (folder / "client-acme").mkdir()
    (folder / "client-acme/terms.txt").write_text("\n".join(filter(str.isalpha, tokens[-60:-30])))
    (folder / "own.csv").write_text("word,label\nriver,water\nrain,water\nno such word,other\n")
    (folder / "more.conll").write_text(f"{MARKUP} SYM\nrose VBD\n\n" * 10)
    (folder / "own.dic").write_text("%\n1\tmoney\n%\nbank*\t1\n")
    for split, word in (("train", "river"), ("dev", "bank")):
        rows = f"{word} good\t1\n{word} old\t0\n{word} new\t1\n{word} light\t1\n"
        (folder / f"{split}.tsv").write_text(f"sentence\tlabel\n{rows}")


def build(folder):
    write_sources(folder)
    set_up(folder)
    (folder / "output.txt").write_text(run([COMMAND, "run", "all", "graphml", "projector"], folder))
