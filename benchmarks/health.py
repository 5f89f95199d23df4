"""The figures of docs/health.md and docs/compare.md: python benchmarks/health.py DATA [--only ...]

DATA holds the folders magikarp, wikitext2 and glue.
"""

import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

import conceptatlas as ca
from conceptatlas.api.models import GivenModel
from conceptatlas.datasets.plain_text import read_texts, sentences_in
from conceptatlas.lm.device import FastProducts
from conceptatlas.scoring.task_tables import read_task
from swap_data import SST2, run_parts

GPT2, BASE = "openai-community/gpt2", "distilbert/distilbert-base-uncased"
WIPED, WORK = 200, Path(tempfile.mkdtemp())


def verified(data: Path) -> None:
    theirs = {*map(int, (data / "magikarp/gpt2_verified_ids.txt").read_text().split())}
    for model in (GPT2, "EleutherAI/pythia-70m"):
        GivenModel(model)  # downloads it
        start, found = time.perf_counter(), ca.check_vocabulary(model)
        ours = {*found.tokens.filter(found.tokens["verified"])["token_id"].to_pylist()}
        print(f"{found}\n{len(ours)} verified in {time.perf_counter() - start:.0f} s", flush=True)
        if model == GPT2:
            print(f"{len(ours & theirs)} of Land and Bartolo's {len(theirs)} are among them")


def repaired(data: Path) -> None:
    """The wiped tokens are drawn from those in WikiText-2's test set, with a sentence for each."""
    given = GivenModel(GPT2)
    network, tokenizer = given.copy().network, given.description.tokenizer
    sentences = [
        sentence
        for text in read_texts(data / "wikitext2/test.txt")
        for sentence in sentences_in(text)
    ]
    encoded = tokenizer(
        [
            f" {sentence}"
            for sentence in sentences
            if "<unk>" not in sentence and "@" not in sentence
        ]
    )
    holding = {token: ids for ids in encoded["input_ids"] if 8 < len(ids) < 30 for token in ids}
    wiped = np.random.default_rng(0).choice(sorted(holding), WIPED, replace=False).tolist()
    texts = [[tokenizer.bos_token_id, *ids] for ids in {tuple(holding[token]) for token in wiped}]
    losses, table = {"whole": loss_of(network, texts)}, network.get_input_embeddings().weight.data
    others = table[np.setdiff1d(np.arange(len(table)), wiped)]
    table[wiped] = 0
    losses["wiped"] = loss_of(network, texts)
    folder = ca.check_vocabulary(network, tokenizer=tokenizer, verify=False).repair(
        WORK / "repaired"
    )
    losses["repaired"] = loss_of(transformers.AutoModelForCausalLM.from_pretrained(folder), texts)
    grown = torch.nn.Embedding(len(others) + WIPED, table.shape[1])
    network._init_added_embeddings_weights_with_mean(
        torch.nn.Embedding.from_pretrained(others), grown, len(others), WIPED
    )
    table[wiped] = grown.weight.data[-WIPED:]
    losses["mean resizing"] = loss_of(network, texts)
    table[wiped] = 0.02 * torch.randn(WIPED, table.shape[1], generator=torch.manual_seed(0))
    losses["random start"] = loss_of(network, texts)
    print(f"{len(texts)} sentences:", {name: round(loss, 3) for name, loss in losses.items()})


def loss_of(network: Any, texts: list[list[int]]) -> float:
    total = 0.0
    with torch.no_grad(), FastProducts():
        for length in {*map(len, texts)}:
            ids = torch.tensor([ids for ids in texts if len(ids) == length])
            total += network(ids, labels=ids).loss.item() * len(ids) * (length - 1)
    return total / sum(len(ids) - 1 for ids in texts)


def compared(data: Path) -> None:
    """The rows that SST-2's training set holds are those that the fine-tune could touch."""
    start, found = time.perf_counter(), ca.compare(BASE, SST2)
    print(f"{found}\nin {time.perf_counter() - start:.0f} s\n{found.matching.to_pandas().T}")
    texts = [read[0].first for read in read_task("sst2", data / "glue/SST-2/train.tsv")]
    encoded = GivenModel(SST2).description.tokenizer(texts)["input_ids"]
    seen, tokens = {token for ids in encoded for token in ids}, found.tokens.to_pandas()
    print(
        "(touched, in SST-2):",
        Counter(zip(tokens.touched, tokens.token_id.isin(seen), strict=True)),
    )
    before, after = (ca.load_embeddings(source).vectors for source in (BASE, SST2))
    plain = np.argsort(-np.linalg.norm(after - before, axis=1))[:100]
    print(len({*plain} & {*tokens.nlargest(100, "moved").token_id}), "of the 100 that moved most")


if __name__ == "__main__":
    run_parts(__doc__, verified, repaired, compared)
