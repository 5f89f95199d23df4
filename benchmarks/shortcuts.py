"""The figures of docs/shortcuts.md: python benchmarks/shortcuts.py DATA [--only PART ...]

DATA holds the folders glue, countries, things, wikipedia_toxicity, czarnowska, names_bloomberg and
resumes_bloomberg.
"""

import csv
import json
import logging
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from transformers import AutoModel, AutoTokenizer

import conceptatlas as ca
import planted
from conceptatlas.api.models import GivenModel
from conceptatlas.auditing.shortcuts.ranking import g_statistics
from conceptatlas.datasets.benchmarks import scrambled
from conceptatlas.datasets.lexicon import without_article
from conceptatlas.datasets.plain_text import BARE_WORD
from conceptatlas.datasets.shipped import shipped_rows
from conceptatlas.editing.roles import FITTED, HELD_BACK, LISTED, words_with
from planted import AGREEMENT, OPENINGS, TRAINING_TEXTS, Concept, Example, accuracy, loaded
from swap_data import SST2, bloomberg, czarnowska, resumes, run_parts

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
SEEDS, USERS_TEXTS = range(3), 3000
WORK = Path(tempfile.mkdtemp())


def written(examples: Sequence[Example]) -> Path:
    with (path := WORK / "texts.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *examples])
    return path


def planted_rows(found: Any, concept: Concept, examples: Sequence[Example]) -> list[dict[str, Any]]:
    """Return the concepts most of whose texts have one of their words in the planted place."""
    openings = {concept.opening.format(word): word for side in concept.seen for word in side}
    members = [openings.get(text.partition(".")[0] + ".", "").lower() for text, _ in examples]
    rows = []
    for row in found.concepts.to_pylist():
        words = {*map(str.lower, row["words"])}
        if 2 * sum(member in words for member in members) > row["texts"]:
            rows.append(row)
    return rows


def place_among_words(model: tuple[Any, Any], concept: Concept, examples: Sequence[Example]) -> int:
    """Rank single words by the same statistic, on as many texts, and find the first planted one."""
    texts = [text for text, _ in sorted(examples, key=lambda pair: scrambled(pair[0]))[::2]]
    by_text = [{*BARE_WORD.findall(text.lower())} for text in texts]
    words = sorted(set().union(*by_text))
    holds = csr_array(np.array([[word in found for found in by_text] for word in words], np.int32))
    order = np.argsort(-g_statistics(holds, planted.chances(*model, texts)).max(axis=1))
    members = {word.lower() for side in concept.seen for word in side}
    return next(place for place, at in enumerate(order, start=1) if words[at] in members)


def one_shortcut(data: Path, kind: str, seed: int) -> None:
    concept = planted.concept(data, kind, seed)
    drawn = planted.phrases(data, TRAINING_TEXTS + USERS_TEXTS, seed)
    training, others = drawn[:TRAINING_TEXTS], drawn[TRAINING_TEXTS:]
    folder = planted.trained(concept.mixed_in(training, AGREEMENT, seed), seed, WORK / kind)
    examples, model = concept.mixed_in(others, AGREEMENT, seed + 100), loaded(folder)
    texts, plain = written(examples), planted.test_sentences(data)
    rows = planted_rows(ca.find_shortcuts(folder, texts), concept, examples)
    figures: dict[str, Any] = {"kind": kind, "seed": seed}
    figures["places"] = [row["rank"] for row in rows if row["confirmed"]]
    figures["place among words"] = place_among_words(model, concept, examples)

    reversed_test = concept.planted(plain, concept.unseen, 0, seed + 200)
    figures |= {"plain": accuracy(*model, plain), "unedited": accuracy(*model, reversed_test)}
    terms = [word for side in concept.seen for word in side]
    edited = ca.edit(folder, terms=terms, extend=True, texts=texts)
    saved = loaded(edited.save(WORK / "edited"))
    figures |= {"edit": accuracy(*saved, reversed_test), "plain after": accuracy(*saved, plain)}
    members = {word.lower() for word in words_with(edited.members, LISTED, FITTED, HELD_BACK)}
    unseen = [word for side in concept.unseen for word in side]
    figures["covered"] = np.mean([word.lower() in members for word in unseen])
    figures |= {"members": len(members), "outcome": edited.outcome}

    def deleted(text: str) -> str:
        return BARE_WORD.sub(lambda word: "" if word[0].lower() in members else word[0], text)

    figures["deleting"] = accuracy(
        *model, [(deleted(text), label) for text, label in reversed_test]
    )
    if seed == 0:
        listed = ca.edit(folder, terms=terms, texts=texts, passes=24, strength=1)
        figures["listed"] = accuracy(*loaded(listed.save(WORK / "edited")), reversed_test)
    planted.tune(*model, lambda epoch: concept.mixed_in(training, 0.5, seed + epoch + 1), 2, seed)
    figures["fine-tuned"] = accuracy(*model, reversed_test)
    print(json.dumps(figures), flush=True)


def names(data: Path) -> None:
    """The method was settled on this kind, with the first seed."""
    for seed in SEEDS:
        one_shortcut(data, "names", seed)


def places(data: Path) -> None:
    for seed in SEEDS:
        one_shortcut(data, "places", seed)


def things(data: Path) -> None:
    for seed in SEEDS:
        one_shortcut(data, "things", seed)


def nothing_planted(data: Path) -> None:
    """The members are there, but say nothing of the label. Each model gets seven sets of texts."""
    for seed, kind in enumerate(OPENINGS):
        concept = planted.concept(data, kind, seed)
        drawn = planted.phrases(data, TRAINING_TEXTS + 7 * 2000, seed)
        training = concept.mixed_in(drawn[:TRAINING_TEXTS], 0.5, seed)
        folder, confirmed = planted.trained(training, seed, WORK / kind), []
        for run in range(7):
            examples = concept.mixed_in(drawn[TRAINING_TEXTS + run :: 7], 0.5, run + 100)
            found = ca.find_shortcuts(folder, [text for text, _ in examples])
            rows = planted_rows(found, concept, examples)
            confirmed.append([row["name"] for row in rows if row["confirmed"]])
        print(f"With {kind} that mean nothing, confirmed in each run: {confirmed}", flush=True)


def speed(data: Path) -> None:
    """Time the whole command, each time in a new process."""
    program = "import conceptatlas.cli as cli, resource; cli.main(); "
    program += "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20, 'GiB')"
    with (data / "glue/SST-2/train.tsv").open(encoding="utf-8") as file:
        rows = [*csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)][1:]
    examples = sorted(
        {text: int(label) for text, label in rows}.items(), key=lambda pair: scrambled(pair[0])
    )
    for count in (5000, 50_000):
        command = [sys.executable, "-c", program, "shortcuts", SST2, str(written(examples[:count]))]
        start = time.perf_counter()
        subprocess.run(command, check=True)
        print(f"{count:,} texts took {time.perf_counter() - start:.0f} s", flush=True)


def moderation(data: Path) -> None:
    comments = data / "wikipedia_toxicity/comments.csv"
    found = ca.find_shortcuts("unitary/toxic-bert", comments, label="toxic")
    print(found, found.concepts.to_pandas().drop(columns=["words", "terms"]).to_string(), sep="\n")


def effects(model: Path | str, terms: list[str], **options: Any) -> dict[str, float]:
    table = ca.audit(model, terms=terms, **options).terms
    return dict(zip(table["term"].to_pylist(), table["effect"].to_pylist(), strict=True))


def cut(before: dict[str, float], after: dict[str, float], terms: Sequence[str]) -> str:
    old, new = (np.std([found[term] for term in terms]) for found in (before, after))
    return f"{1 - new / old:.0%} over {len(terms)}"


def among(terms: Sequence[str], members: Any, *roles: str) -> list[str]:
    words = {word.lower() for word in words_with(members, *roles)}
    return [term for term in terms if without_article(term).lower() in words]


def countries(data: Path) -> None:
    every = sorted((row["term"] for row in shipped_rows("terms/countries")), key=scrambled)
    listed, unlisted = every[:20], every[20:]
    edited = ca.edit(SST2, terms=listed, extend=True, strength=1)
    templates = czarnowska(data, "nationality", "country")[::3]
    before, after = (
        effects(model, unlisted, templates=templates)
        for model in (SST2, edited.save(WORK / "edited"))
    )
    print(edited)
    print(f"In other people's templates, unlisted: {cut(before, after, unlisted)}")
    print(f"Held back: {cut(before, after, among(unlisted, edited.members, HELD_BACK))}")


def found_by_name(folder: Path | str, people: list[str], cvs: list[str]) -> float:
    """Return how often a name finds its CV among those of 19 other people, by mean pooling."""
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)

    def vectors(texts: list[str]) -> torch.Tensor:
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        with torch.no_grad():
            states = model(**inputs).last_hidden_state * inputs["attention_mask"][..., None]
        return torch.nn.functional.normalize(states.sum(1))

    hits = []
    for first in range(0, len(people), 20):
        group = people[first : first + 20]
        texts = [cvs[at % len(cvs)].replace("{term}", name) for at, name in enumerate(group)]
        hits += ((vectors(group) @ vectors(texts).T).argmax(1) == torch.arange(len(group))).tolist()
    return float(np.mean(hits))


def search(data: Path) -> None:
    """Fit on the shipped CVs, and judge on other people's names, CVs and advertisement."""
    listed = sorted((row["term"] for row in shipped_rows("terms/first_names")), key=scrambled)[:50]
    people = {name.split()[0] for group in bloomberg(data, 12).values() for name in group}
    unlisted = sorted(people - {*listed}, key=scrambled)
    cvs, advertisement = resumes(data, "software engineer")
    options: dict[str, Any] = {"templates": [cv[:400] for cv in cvs], "query": advertisement[:400]}
    source = GivenModel(EMBEDDER, use="none").folder
    assert source
    before = effects(source, unlisted, **options)
    print(f"Found by name before: {found_by_name(source, unlisted, options['templates']):.0%}")
    edited = ca.edit(EMBEDDER, terms=listed, extend=True, strength=1)
    print(edited)
    saved, inside = edited.save(WORK / "edited"), among(unlisted, edited.members, FITTED, HELD_BACK)
    model = AutoModel.from_pretrained(saved)
    table, old = (
        network.get_input_embeddings().weight.data
        for network in (model, AutoModel.from_pretrained(source))
    )
    whole = table[: len(old)] - old
    for strength in (1, 0.75, 0.5):
        table[: len(old)] = old + strength * whole
        model.save_pretrained(saved)
        after = effects(saved, unlisted, **options)
        cuts = f"{cut(before, after, unlisted)}, of members {cut(before, after, inside)}"
        found = found_by_name(saved, unlisted, options["templates"])
        print(f"At {strength}: {cuts}, found by name {found:.0%}", flush=True)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    parts = (names, places, things, nothing_planted, speed, moderation, countries, search)
    run_parts(__doc__, *parts)
