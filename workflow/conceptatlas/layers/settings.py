"""Settings of a study: one model on one corpus."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from conceptatlas.core.settings import AnyCase, Count, Listed, Real, Settings, Text, Texts, Whole
from conceptatlas.datasets.settings import CorpusSource

MAX_OCCURRENCES = 10_000_000
# The time of both exact methods grows with the square.
MAX_EXACT_OCCURRENCES = 1_000_000
# The samples that bound the memory of k-means, of the classifier of labels, and of a probe.
KMEANS_ROWS_PER_CONCEPT, MOST_LEARNT, MOST_PROBED_PER_CLASS = 256, 100_000, 2000


def _all_or_listed(value: Any) -> Any:
    return None if str(value).lower() == "all" else [value] if isinstance(value, int) else value


Corpus = Annotated[tuple[CorpusSource, ...], Listed]
Layers = Annotated[
    Annotated[tuple[Annotated[Whole, Field(ge=0)], ...], Field(min_length=1)] | None,
    BeforeValidator(_all_or_listed),
]
Share = Annotated[Real, Field(gt=0.5, le=1)]


class Seeded(Settings):
    seed: Annotated[Whole, Field(ge=0, lt=2**31)] = 0


class SamplingSettings(Seeded):
    max_sentences: Count | None = None
    min_per_word: Count = 1
    max_per_word: Count | None = 10
    max_occurrences: Annotated[Whole, Field(ge=2, le=MAX_OCCURRENCES)] = 200_000


class ExtractionSettings(Settings):
    layers: Layers = None
    stack: Annotated[Literal["encoder", "decoder"], AnyCase] = "encoder"
    pooling: Annotated[Literal["first", "last", "mean"], AnyCase] = "mean"
    max_length: Annotated[Whole, Field(ge=8, le=65536)] = 512
    mixed_precision: bool = False


class ClusterSettings(Seeded):
    method: Annotated[Literal["ward", "kmeans", "graph"], AnyCase] = "ward"
    concepts: Annotated[Whole, Field(ge=2, le=100_000)] = 1000


class PuritySettings(Seeded):
    purity: Share = 0.9
    liwc: Text | None = None


class Extension(Seeded):
    text: Annotated[Corpus, Field(min_length=1)]
    confidence: Share = 0.97
    max_sentences: Count | None = None


class Probe(Settings):
    """A concept whose neurons are sought: the occurrences that meet all of its conditions."""

    name: Text | None = None
    label: Text | None = None
    tag: Annotated[str, Field(pattern="^[a-z0-9_]+:.+$")] | None = None
    words: Texts = ()
    layers: Layers = None
    tolerance: Annotated[Real, Field(ge=0, lt=0.5)] = 0.01
    seeds: Annotated[Whole, Field(ge=1, le=100)] = 5

    @model_validator(mode="after")
    def _chooses_occurrences(self) -> Self:
        if not (self.label or self.tag or self.words):
            raise ValueError("choose occurrences with 'label', 'tag' or 'words'.")
        return self

    @property
    def title(self) -> str:
        return self.name or self.label or self.tag or ", ".join(self.words[:3])


class Study(SamplingSettings, ExtractionSettings, ClusterSettings, PuritySettings):
    model: Text
    name: Text | None = None
    corpus: Annotated[Corpus, Field(min_length=1)] = (CorpusSource(source="real"),)
    edits: bool | Texts = False
    extend: Extension | None = None
    neurons: Annotated[tuple[Probe, ...], Listed] = ()

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.method != "kmeans" and self.max_occurrences > MAX_EXACT_OCCURRENCES:
            raise ValueError(
                f"the method {self.method} takes up to {MAX_EXACT_OCCURRENCES:,} occurrences. "
                "Lower max_occurrences, or use the method kmeans."
            )
        if len({probe.title for probe in self.neurons}) < len(self.neurons):
            raise ValueError("two entries under 'neurons' have the same name. Rename one.")
        return self


class LayersSettings(Settings):
    studies: Annotated[tuple[Study, ...], Listed] = ()
