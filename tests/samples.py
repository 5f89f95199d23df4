"""Small seeded inputs, and the brute-force search that serves as an oracle."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import model_info
from safetensors.numpy import save_file
from scipy.spatial.distance import cdist

from conceptatlas import load_embeddings
from conceptatlas.embeddings.hub import download_whole
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.embeddings.store import default_store

CHECKOUT = Path(__file__).parent.parent
TABLE = "model.embed_tokens.weight"
AWKWARD_TOKENS = [
    "the", "nan", "null", "NA", "None", '"', "''", '"quoted"', ",", ";", "#", "\\", "1990", "3.5",
    "=1+1", "</script>", "the", "naïve", "שלום", "日本", "a\u00a0b", "\u0085", "a\u2028b", "\x0c",
]  # fmt: skip


def served(repo):
    """Return ``repo``, or skip the test if the hub does not have it."""
    try:
        model_info(repo, timeout=30)  # not our client, so that a fault in ours cannot cause a skip
    except Exception as error:
        pytest.skip(f"the hub does not serve {repo} here: {type(error).__name__}")
    return repo


@cache
def real(repo, keep_special=False):
    return load_embeddings(served(repo), keep_special=keep_special)


def clustered(rows=600, width=16, groups=6, seed=0, spread=0.35):
    """Return points around random centres; row i belongs to centre i % groups."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(groups, width))
    noise = spread * rng.normal(size=(rows, width))
    return (centres[np.arange(rows) % groups] + noise).astype(np.float32)


def words(count, prefix="w"):
    return [f"{prefix}{number}" for number in range(count)]


def brute_force(vectors, count):
    """Return the nearest other rows by scipy's float64 cosine, with ties to the lower row."""
    distances = cdist(vectors.astype(np.float64), vectors.astype(np.float64), "cosine")
    np.fill_diagonal(distances, np.inf)
    order = np.argsort(distances, axis=1, kind="stable")[:, :count]
    return order, np.take_along_axis(distances, order, axis=1)


def vector_text(tokens, vectors, separator=" "):
    rows = zip(tokens, vectors, strict=True)
    return "".join(separator.join([token, *map(str, row)]) + "\n" for token, row in rows)


def write_vectors(path, tokens, vectors):
    path.write_bytes(vector_text(tokens, vectors).encode())
    return path


def write_tokenizer(folder, tokens):
    folder.mkdir(parents=True, exist_ok=True)
    vocab = {token: at for at, token in enumerate(tokens)}
    description = {"model": {"type": "WordLevel", "vocab": vocab}}
    (folder / "tokenizer.json").write_text(json.dumps(description))
    return folder


def write_model(folder, tensors, tokens=None, **config):
    """Write a model folder with safetensors weights, and return it."""
    rows = len(next(iter(tensors.values())))
    write_tokenizer(folder, tokens or words(rows))
    (folder / "config.json").write_text(json.dumps(config))
    save_file(tensors, folder / "model.safetensors")
    return folder


def column(embeddings, name):
    return embeddings.tokens[name].to_pylist()


def groups_at(hierarchy, k):
    """Return a level's communities as a mapping from path to token ids."""
    groups = {}
    for row in hierarchy.communities.to_pylist():
        if row["k"] == k:
            groups.setdefault(row["community"], []).append(row["token_id"])
    return groups


def downloaded(repo):
    return download_whole(SourceSettings(source=served(repo)), default_store())


def contents(folder):
    """Return the bytes of every file under a folder, by its path there."""
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
