"""What can be annotated: the concepts of one layer, or the input communities of one level."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.parallel import blocks
from conceptatlas.datasets.catalogue import STORE
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.words import folded
from conceptatlas.io.tables import read_table
from conceptatlas.layers.concepts import groups_of, members_key, occurrence_names, of_layer
from conceptatlas.search.ranking import unit_rows

_MOST_SENTENCES = 30

Sentence = tuple[list[str], int]
"""Its words, and the place of the one that was asked for."""


class Concept(NamedTuple):
    key: str
    title: str
    words: Counter[str]


class Collection(Protocol):
    concepts: list[Concept]
    siblings: list[int | None]

    def sentences(self, index: int, word: str) -> list[Sentence]: ...

    def has_sentences(self, word: str) -> bool: ...

    def members(self, index: int) -> list[Any]:
        """Return what is stored beside an answer, so that it outlives these results."""


def find_collections(project: Path) -> dict[str, Callable[[], Collection]]:
    """Return what opens each collection, by its title."""
    found: dict[str, Callable[[], Collection]] = {}
    for path in sorted(project.glob("results/layers/*/concepts/unedited/concepts.parquet")):
        study = path.parents[2].name
        for layer in reversed(_distinct(path, "layer")):
            found[f"{study}, layer {layer}"] = partial(LayerConcepts, project, study, layer)
    for path in sorted(project.glob("results/models/*/hierarchy.parquet")):
        for k in _distinct(path, "k"):
            title = f"{path.parent.name}, input communities at k = {k}"
            found[title] = partial(InputCommunities, project, path.parent, k)
    if not found:
        raise ConceptAtlasError(
            f"There is nothing to annotate in {project.absolute()}. Give the project's folder as "
            "--dir, or run 'conceptatlas run communities layers' first."
        )
    return found


class LayerConcepts:
    def __init__(self, project: Path, study: str, layer: int) -> None:
        folder = project / "results/layers" / study
        corpus_file = _corpora(project) / f"{study}.parquet"
        stale = ConceptAtlasError(
            f"The concepts of {study} do not go with {corpus_file}. Run 'conceptatlas run layers'."
        )
        if not corpus_file.is_file():
            raise stale
        corpus, occurrences = read_table(corpus_file), read_table(folder / "occurrences.parquet")
        table, members = (
            of_layer(read_table(folder / f"concepts/unedited/{name}.parquet"), layer)
            for name in ("concepts", "members")
        )
        if len(members) != len(occurrences) or occurrences["sentence"][-1].as_py() >= len(corpus):
            raise stale
        self._groups = groups_of(members["concept"].to_numpy())
        self._names = occurrence_names(corpus, occurrences)
        keys = [members_key(self._names[rows]) for rows in self._groups]
        # An answer must be stored for the very members that were shown.
        if keys != table["members_hash"].to_pylist():
            raise stale
        self._texts = corpus["words"]
        self.siblings = [
            other if other != index else None
            for index, other in enumerate(table["sibling"].to_pylist())
        ]
        self._places = occurrences.select(["sentence", "position"])
        self._words = np.array(occurrences["word"].to_pylist(), object)
        self.concepts = [
            Concept(key, f"Concept {index}", Counter(self._words[_shuffled(rows)]))
            for index, (key, rows) in enumerate(zip(keys, self._groups, strict=True))
        ]

    def sentences(self, index: int, word: str) -> list[Sentence]:
        rows = self._groups[index][self._words[self._groups[index]] == word][:_MOST_SENTENCES]
        places = self._places.take(rows).to_pylist()
        return [(self._texts[place["sentence"]].as_py(), place["position"]) for place in places]

    def has_sentences(self, word: str) -> bool:
        """A layer's concepts are made of words in sentences."""
        return True

    def members(self, index: int) -> list[Any]:
        return [[self._words[row], self._names[row]] for row in self._groups[index]]


class InputCommunities:
    def __init__(self, project: Path, folder: Path, k: int) -> None:
        files = ("vectors.npy", "tokens.parquet", "communities.parquet", "hierarchy.parquet")
        self._project = project
        self._model = ClusteredEmbeddings.open(*(folder / name for name in files))
        partitions, words = self._model.partitions, self._model.words
        if not np.array_equal(partitions.token_ids, self._model.embeddings.kept_ids):
            raise ConceptAtlasError(
                f"The communities in {folder} are out of date. Run 'conceptatlas run communities'."
            )
        tree = self._model.hierarchy.tree
        rows = np.flatnonzero((tree["k"].to_numpy() == k) & (partitions.sizes > 1))
        self._groups = [partitions.tokens_of(row) for row in rows.tolist()]
        self.siblings = self._nearest(np.array(tree["parent"].take(rows).to_pylist()))
        self.concepts = [
            Concept(
                members_key(self.members(index)),
                f"Community {path}",
                Counter(map(words.shown, _shuffled(self._groups[index]))),
            )
            for index, path in enumerate(tree["community"].take(rows).to_pylist())
        ]

    def sentences(self, index: int, word: str) -> list[Sentence]:
        key = self._fold(word)
        found = self._concordance.get(key, [])
        if not found and len(piece := key.removeprefix("##")) < len(key):
            inside = [other for other in self._concordance if piece in other[1:]]
            inside.sort(key=lambda other: not other.endswith(piece))
            found = [self._concordance[other][0] for other in inside[:_MOST_SENTENCES]]
        return [(texts[sentence].as_py(), position) for texts, sentence, position in found]

    def has_sentences(self, word: str) -> bool:
        key = self._fold(word)
        return key in self._corpus_words or (key.startswith("##") and key[2:] in self._word_tails)

    def members(self, index: int) -> list[Any]:
        """Spellings and not ids, which mean other tokens in another model."""
        return [self._model.words.spellings[row] for row in self._groups[index]]

    def _fold(self, word: str) -> str:
        return word if self._model.words.is_cased else folded(word)

    def _nearest(self, parents: np.ndarray) -> list[int | None]:
        """Return the community with the nearest centroid, from the same parent if there is one."""
        if len(parents) < 2:
            return [None] * len(parents)
        vectors, ids = self._model.embeddings.vectors, self._model.partitions.token_ids
        means = np.array([unit_rows(vectors, ids[rows]).mean(axis=0) for rows in self._groups])
        centroids, nearest = unit_rows(means, np.arange(len(means))), np.zeros(len(means), int)
        families = groups_of(np.unique(parents, return_inverse=True)[1])
        alone = np.array([rows[0] for rows in families if len(rows) == 1], int)
        searches = [(rows, rows) for rows in families if len(rows) > 1]
        for asked, among in [*searches, (alone, np.arange(len(means)))]:
            candidates = centroids[among].T
            for rows in (asked[block] for block in blocks(len(asked), 512)):
                scores = np.where(rows[:, None] == among, -2, centroids[rows] @ candidates)
                nearest[rows] = among[scores.argmax(axis=1)]
        return nearest.tolist()

    @cached_property
    def _corpus_words(self) -> set[str]:
        """Every cloud needs these, and they are far quicker to find than the concordance."""
        corpora = map(read_table, _corpora(self._project).glob("*.parquet"))
        distinct = (pc.list_flatten(corpus["words"]).unique().to_pylist() for corpus in corpora)
        return {self._fold(word) for words in distinct for word in words}

    @cached_property
    def _word_tails(self) -> str:
        """Each word without its first letter, in one text in which a piece can be looked for."""
        return "\n".join(word[1:] for word in self._corpus_words)

    @cached_property
    def _concordance(self) -> dict[str, list[tuple[pa.ChunkedArray, int, int]]]:
        """A token has no sentences of its own, so they come from the studies' corpora."""
        found: dict[str, list[tuple[pa.ChunkedArray, int, int]]] = defaultdict(list)
        for path in sorted(_corpora(self._project).glob("*.parquet")):
            texts = read_table(path)["words"]
            for sentence, words in enumerate(texts.to_pylist()):
                for position, word in enumerate(map(self._fold, words)):
                    if len(found[word]) < _MOST_SENTENCES:
                        found[word].append((texts, sentence, position))
        return found


def _shuffled(rows: np.ndarray) -> np.ndarray:
    """Of equally common words a cloud shows the first, so those must be a fair sample."""
    return np.random.default_rng(len(rows)).permutation(rows)


def _corpora(project: Path) -> Path:
    return project / STORE / "corpora"


def _distinct(path: Path, column: str) -> list[int]:
    return read_table(path)[column].unique().to_pylist()
