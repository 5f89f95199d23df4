"""Opening the results folder that the workflow wrote."""

import os
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import pyarrow as pa

from conceptatlas.alignment.overlap import Alignment
from conceptatlas.api.audit_result import Audit
from conceptatlas.api.shortcuts import Shortcuts
from conceptatlas.communities.tree import Hierarchy, open_hierarchy, tree_hash
from conceptatlas.comparing.result import Comparison
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.embeddings.table import Embeddings, open_embeddings
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.health.result import Health
from conceptatlas.io.tables import provenance, read_table

_OPTIONAL = ("suggested_names", "confidence", "core_precision", "terms")
# A study can run without reading any model's table.
_SIGNS_OF_RESULTS = (
    "models/*/tokens.parquet",
    "audit/*/terms.parquet",
    "edit/*/scores.parquet",
    "layers/*/occurrences.parquet",
    "tasks/*/scores.parquet",
)


@dataclass(frozen=True)
class Results:
    """A results folder. Each method reads its tables when it is called."""

    path: Path

    @property
    def models(self) -> list[str]:
        """The names of the models that have been read, sorted."""
        return sorted(file.parent.name for file in self.path.glob("models/*/tokens.parquet"))

    def embeddings(self, model: str) -> Embeddings:
        """Return a model's vectors and token table."""
        folder = self._model_folder(model)
        vectors = _made_by("communities", folder / "vectors.npy")
        return open_embeddings(vectors, folder / "tokens.parquet")

    def hierarchy(self, model: str) -> Hierarchy:
        """Return a model's communities and their tree."""
        folder = self._model_folder(model)
        return open_hierarchy(
            _made_by("communities", folder / "communities.parquet"),
            _made_by("communities", folder / "hierarchy.parquet"),
        )

    def evaluation(self, model: str) -> Evaluation:
        """Return the evidence for a model's communities, and their names."""
        folder = self._model_folder(model)
        tree = read_table(_made_by("communities", folder / "hierarchy.parquet"))
        tables = {}
        for name in (field.name for field in fields(Evaluation) if field.name != "_model"):
            path = folder / f"{name}.parquet"
            table = read_table(path) if path.is_file() else None
            is_current = table is not None and provenance(table)["tree_hash"] == tree_hash(tree)
            if not is_current and name not in _OPTIONAL:
                _made_by("evaluation", path)
                raise ConceptAtlasError(
                    f"{path} belongs to an earlier hierarchy. "
                    "Renew it with 'conceptatlas run evaluation'."
                )
            tables[name] = table if is_current else None
        clustered = cache(
            lambda: ClusteredEmbeddings(self.embeddings(model), self.hierarchy(model))
        )
        return Evaluation(**tables, _model=clustered)

    def ranking(self) -> pa.Table:
        """Return how well each model holds your categories, as `rank_models` does."""
        if not (path := self.path / "ranking" / "ranking.parquet").is_file():
            raise ConceptAtlasError(
                f"{path} is missing. List a file under evaluation.categories, and run "
                "'conceptatlas run evaluation'."
            )
        return read_table(path)

    def matching(self) -> pa.Table:
        """Return how many communities each pair of models has in common, a row per pair and k."""
        return read_table(_made_by("evaluation", self.path / "matching" / "matching.parquet"))

    def alignment(self) -> pa.Table:
        """Return the scores of all pairs, a row per pair and k."""
        return read_table(_made_by("alignment", self.path / "alignment" / "alignment.parquet"))

    def pair(self, first: str, second: str) -> Alignment:
        """Return one pair's scores, overall and per token. Model a is the name that sorts first."""
        names = sorted(self._model_folder(model).name for model in (first, second))
        if first == second:
            raise ConceptAtlasError(f"A pair needs two models, but both are '{first}'.")
        folder = self.path.joinpath("alignment", "pairs", *names)
        return Alignment(
            scores=read_table(_made_by("alignment", folder / "scores.parquet")),
            tokens=read_table(_made_by("alignment", folder / "tokens.parquet")),
        )

    def health(self, model: str) -> Health:
        """Return the suspects of a model's vocabulary."""
        return Health(self._table_of("health", "model", model, "tokens"))

    def compare(self, before: str, after: str) -> Comparison:
        """Return what changed from a model to a later checkpoint."""
        tables = (f"{after}/{field.name}" for field in fields(Comparison))
        return Comparison(*(self._table_of("compare", "model", before, table) for table in tables))

    def audit(self, name: str) -> Audit:
        """Return an audit. It has its model's name, unless the config gave it another."""
        tables = (field.name for field in fields(Audit))
        return Audit(*(self._table_of("audit", "audit", name, table) for table in tables))

    def shortcuts(self, name: str) -> Shortcuts:
        """Return a search for shortcuts."""
        tables = (field.name for field in fields(Shortcuts))
        return Shortcuts(*(self._table_of("shortcuts", "search", name, table) for table in tables))

    def edit(self, name: str, table: str = "scores") -> pa.Table:
        """Return an edit's "scores", "tokens", "terms", "groups", "texts" or "members"."""
        return self._table_of("edit", "edit", name, table)

    def debias(self, experiment: str) -> pa.Table:
        """Return an experiment's scores, a row per arm, data set, subset and metric."""
        return self._table_of("debias", "experiment", experiment, "scores")

    def tasks(self, study: str, table: str = "scores") -> pa.Table:
        """Return a task study's "scores", each seed's "runs", or its "loss"."""
        return self._table_of("tasks", "study", study, table)

    def layers(self, study: str, table: str = "alignment") -> pa.Table:
        """Return one of a layer study's tables, such as "explanations" or "communities"."""
        folder = "concepts/unedited/" if table in ("concepts", "members", "tree") else ""
        return self._table_of("layers", "study", study, folder + table)

    def _table_of(self, target: str, kind: str, name: str, table: str) -> pa.Table:
        known = sorted(folder.name for folder in self.path.glob(f"{target}/*"))
        if known and name not in known:
            raise ConceptAtlasError(
                f"{self.path} has no {kind} '{name}'.{did_you_mean(name, known)} "
                f"It has: {', '.join(known)}."
            )
        return read_table(_made_by(target, self.path / target / name / f"{table}.parquet"))

    def _model_folder(self, model: str) -> Path:
        if model not in self.models:
            raise ConceptAtlasError(
                f"{self.path} has no model '{model}'.{did_you_mean(model, self.models)} "
                f"It has: {', '.join(self.models)}."
            )
        return self.path / "models" / model


def open_results(path: str | os.PathLike[str] = "results") -> Results:
    """Open a results folder, or the project folder that holds one.

    Raises:
        ConceptAtlasError: There are no results at ``path``.
    """
    given = Path(path).expanduser().absolute()
    for folder in (given, given / "results"):
        if any(any(folder.glob(pattern)) for pattern in _SIGNS_OF_RESULTS):
            return Results(folder)
    raise ConceptAtlasError(
        f"There are no results in {given}. Check the path, or run 'conceptatlas run' first."
    )


def _made_by(target: str, path: Path) -> Path:
    if not path.is_file():
        raise ConceptAtlasError(f"{path} is missing. Make it with 'conceptatlas run {target}'.")
    return path
