"""A checked config: every name settled, and every reference between its sections resolved."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

from conceptatlas.auditing.settings import AuditStudy
from conceptatlas.auditing.shortcuts.settings import ShortcutStudy
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.locations import find_wordnet
from conceptatlas.datasets.settings import CategoryFile
from conceptatlas.debias.plan import DebiasPlan
from conceptatlas.editing.evidence_files import proof_files
from conceptatlas.editing.settings import EditStudy
from conceptatlas.embeddings.layout import adapter_config
from conceptatlas.embeddings.settings import EmbeddingSettings, SourceSettings
from conceptatlas.embeddings.sources import (
    HUB_STORE,
    SourceKind,
    can_run,
    checked_kind,
    default_name,
    hub_source,
    local_files,
    local_path,
    may_write_text,
)
from conceptatlas.embeddings.store import downloaded_whole
from conceptatlas.evaluation.settings import NamingSettings, StabilitySettings
from conceptatlas.health.settings import MOST_BYTES_TO_VERIFY, bytes_of_weights
from conceptatlas.layers.plan import LayersPlan
from conceptatlas.pipeline.schema import PER_MODEL_SECTIONS, Config, ModelEntry
from conceptatlas.scoring.tasks import SPANS, TASKS
from conceptatlas.search.settings import FirstSearchSettings
from conceptatlas.tasks.plan import TaskPlan

# A name is a folder, a wildcard and a spreadsheet cell, and must be harmless as each.
_NAME = re.compile(r"\w([\w .+@()-]{0,98}[\w+)])?")
_READ_BY_SNAKEMAKE = re.compile(r"[{}]|<[a-z][a-z0-9_]*>")
_BUILT_IN_REFERENCES = ("names", "places", "names_or_places", "wordnet", "numbers")
# The sections whose entries each run one model: the key of their list, and what an entry is called.
RUN_MODELS = {
    "audit": ("studies", "audit"),
    "shortcuts": ("studies", "search for shortcuts"),
    "edit": ("studies", "edit"),
    "debias": ("experiments", "experiment"),
    "tasks": ("studies", "task study"),
    "layers": ("studies", "layer study"),
}


class Model(NamedTuple):
    """One model, with its name settled and the shared settings filled in."""

    name: str
    kind: SourceKind
    source: SourceSettings
    embeddings: EmbeddingSettings
    search: FirstSearchSettings
    hierarchy: HierarchySettings
    stability: StabilitySettings
    restrict_to: str | None  # the name of a model


class Plan:
    """A checked config.

    Attributes:
        names: The listed models, in the user's order.
        models: Those by name, and any unlisted model that ``restrict_to`` needs for its tokens.
        categories: The user's tables of words and labels, by name.
        wordnet: Where WordNet is, if it is used.
        namer_kind: Whether a local model that suggests names is a folder or on the hub.
        repairs: The models whose broken rows are to be repaired.
        comparisons: Each earlier checkpoint with a later one.
        plain_comparisons: The first model with each other one, for when none is listed.
        audits: The listed audits by name.
        plain_audits: One with the defaults for each model that can run, for when none is listed.
        shortcuts: The searches for shortcuts by name.
        edits: The edits of terms by name.
        proof_files: The files that each of those is judged on.
        debias: The experiments, with their data and fine-tuning runs.
        tasks: The task studies by name, with their arms and files.
        layers: The layer studies, with their texts and edits.
        dropped: The kind and name of each entry whose model is not listed. ``drop_unlisted``
            allows that in every section, or in those that it names.
    """

    def __init__(
        self, values: dict[str, Any], drop_unlisted: bool | Collection[str] = False
    ) -> None:
        self.config = Config.parse(values)
        asked_for = self.config.command.targets
        drop_unlisted = self.config.command.replaces_models or drop_unlisted
        if not self.config.models:
            raise ConceptAtlasError(
                "No model is configured. List some under 'models' in config.yaml "
                "('conceptatlas init' writes one), or use 'conceptatlas run --model SOURCE'."
            )
        self.models: dict[str, Model] = {}
        self.names = [self._add(entry) for entry in self.config.models]
        for name, entry in zip(self.names, self.config.models, strict=True):
            if entry.restrict_to:
                other = self._vocabulary_model(name, entry.restrict_to)
                self.models[name] = self.models[name]._replace(restrict_to=other)
        for name in self.names:
            self._refuse_circle(name)
        self.categories = _named_categories(self.config.evaluation.categories)
        self.wordnet = find_wordnet(self.config.evaluation.wordnet)
        self.namer_kind = _namer_kind(self.config.naming)
        for name in self.names if self.config.naming.model and self.config.naming.k else ():
            if not {*self.config.naming.k} & {*(levels := self.models[name].hierarchy.k)}:
                raise ConceptAtlasError(
                    f"naming.k is {list(self.config.naming.k)}, but {name} has the levels "
                    f"{list(levels)}. Choose among those."
                )
        self.dropped: list[tuple[str, str]] = []
        hierarchies = {name: model.hierarchy for name, model in self.models.items()}
        entries = {section: self._runnable(section, drop_unlisted) for section in RUN_MODELS}
        self.audits: dict[str, AuditStudy] = {study.name: study for study in entries["audit"]}
        self.plain_audits = {
            name: AuditStudy(name=name, model=name)
            for name in self.names
            if can_run(self.models[name].source)
        }
        if "audit" in asked_for and not self.audits:
            self.audits = self.plain_audits
        self.shortcuts: dict[str, ShortcutStudy] = {
            study.name: study for study in entries["shortcuts"]
        }
        self.edits: dict[str, EditStudy] = {study.name: study for study in entries["edit"]}
        self.proof_files = {name: proof_files(study) for name, study in self.edits.items()}
        self.debias = DebiasPlan(self.config.debias, entries["debias"], hierarchies)
        self.tasks = {
            study.name: TaskPlan(study, hierarchies[study.model].k, self.debias)
            for study in entries["tasks"]
        }
        self.layers = LayersPlan(entries["layers"], self.debias)
        plans: list[Any] = [self.debias, self.layers, *self.tasks.values()]
        self.data_files = [file for plan in plans for file in plan.files]
        for by_role in self.proof_files.values():
            self.data_files += [file for files in by_role.values() for file in files]
        self._run_whole = {entry.model for listed in entries.values() for entry in listed}
        self._run_whole |= {study.model for study in self.audits.values()}
        self.repairs = [*self._listed("health.repair", self.config.health.repair, drop_unlisted)]
        if fixed := [name for name in self.repairs if not can_run(self.models[name].source)]:
            raise ConceptAtlasError(f"health.repair: '{fixed[0]}' is no whole model. Take it out.")
        self.comparisons = [
            (before, after)
            for study in self.config.compare.studies
            for before in self._listed("compare", [study.before], drop_unlisted)
            for after in self._listed("compare", study.after, drop_unlisted)
        ]
        self.plain_comparisons = [(self.names[0], later) for later in self.names[1:]]
        if "compare" in asked_for and not self.comparisons:
            self.comparisons = self.plain_comparisons
        self._refuse_braces()

    @property
    def pairs(self) -> list[tuple[str, str]]:
        """Each unordered pair once, sorted, so that the list's order renames no job."""
        return list(combinations(sorted(self.names), 2))

    def runs_whole(self, name: str) -> bool:
        """Say whether a study needs all of this model's weights."""
        return name in self._run_whole

    def verifies(self, name: str) -> bool:
        """Say whether the model is asked about its suspects.

        As in `check_vocabulary`, the default is to ask it unless it is too large. But a run
        downloads no whole model just for that, unless the command names the target `health`.
        """
        source, wanted = self.models[name].source, self.config.health.verify
        if wanted != "auto" or not can_run(source):
            return wanted is True and can_run(source)
        if remote := hub_source(source, to_run=True):
            is_at_hand = self.runs_whole(name) or bool(downloaded_whole(remote, Path(HUB_STORE)))
            return is_at_hand or "health" in self.config.command.targets
        size = bytes_of_weights(local_files(source, to_run=True))
        return size <= MOST_BYTES_TO_VERIFY and may_write_text(source)

    def audits_of(self, first: str, second: str) -> tuple[str | None, str | None]:
        """Return an audit of each model, if both have one. Those of the same terms go first."""
        sides = (
            [audit for audit in self.audits.values() if audit.model == name]
            for name in (first, second)
        )
        pairs = sorted(product(*sides), key=lambda pair: pair[0].terms != pair[1].terms)
        return (pairs[0][0].name, pairs[0][1].name) if pairs else (None, None)

    def _listed(self, key: str, wanted: Sequence[str], may_drop: object) -> Iterator[str]:
        """Yield the names of the models that ``key`` gives by name or by source."""
        by_source = {self.models[name].source.source: name for name in reversed(self.names)}
        for given in wanted:
            if name := given if given in self.names else by_source.get(given):
                yield name
            elif not may_drop:
                raise ConceptAtlasError(
                    f"{key}: the model '{given}' is not listed.{did_you_mean(given, self.names)} "
                    "Add it under 'models'."
                )

    def uses(self, model: str) -> list[str]:
        """Return what the studies load a model as."""
        if adapter_config(local_path(self.models[model].source.source)):
            return []  # its base gets the head only as the adapter is loaded
        swapping: list[Any] = [*self.audits.values(), *self.edits.values()]
        # With a query, even a model without a head can be audited.
        needs = [(study.model, "none" if study.query else "audit") for study in swapping]
        needs += [(study.model, "audit") for study in self.shortcuts.values()]
        needs += [(study.model, "none") for study in self.layers.studies.values()]
        for experiment in self.debias.experiments.values():
            needs.append((experiment.model, "language"))
            if self.debias.runs_of(experiment):
                needs.append((experiment.model, "tokens"))
        for plan in self.tasks.values():
            if plan.text:
                needs.append((plan.study.model, "language"))
            for task in plan.benchmarks:
                head = "spans" if TASKS[task].outputs == SPANS else "sequence"
                needs.append((plan.study.model, head))
        return sorted({use for name, use in needs if name == model})

    def _add(self, entry: ModelEntry) -> str:
        source = SourceSettings(**entry.model_dump(include=set(SourceSettings.model_fields)))
        kind = checked_kind(source)
        name = entry.name or default_name(entry.source) + "-output" * (entry.table == "output")
        _check_name(name, "a model", entry.source)
        # Some file systems ignore letter case, and would mix the two models' results.
        for other in self.models.values():
            if other.name.casefold() == name.casefold():
                raise ConceptAtlasError(
                    f"Two models are named '{name}': {other.source.source} and {entry.source}. "
                    f"Give one its own name, as in '- {{source: {entry.source}, name: {name}-2}}'."
                )
        sections = {section: getattr(entry, section) for section in PER_MODEL_SECTIONS}
        self.models[name] = Model(name, kind, source, **sections, restrict_to=None)
        return name

    def _vocabulary_model(self, name: str, wanted: str) -> str:
        if wanted in self.models:
            return wanted
        for other in self.models.values():
            if other.source.source == wanted and other.name != name:
                return other.name
        if "/" not in wanted and not local_path(wanted).exists():
            raise ConceptAtlasError(
                f"restrict_to of '{name}': no model is named '{wanted}'."
                f"{did_you_mean(wanted, self.names)} Give a listed model's name, a path, or a "
                "full Hugging Face id such as 'albert/albert-base-v2'."
            )
        return self._add(ModelEntry(source=wanted, embeddings=self.config.embeddings))

    def _runnable(self, section: str, drop_unlisted: bool | Collection[str]) -> list[Any]:
        """Return a section's entries, each with a name, and its model's name for any source."""
        key, kind = RUN_MODELS[section]
        may_drop = drop_unlisted if isinstance(drop_unlisted, bool) else section in drop_unlisted
        runnable_first = sorted(self.names, key=lambda name: not can_run(self.models[name].source))
        by_source = {self.models[name].source.source: name for name in runnable_first[::-1]}
        found: dict[str, Any] = {}
        for entry in getattr(getattr(self.config, section), key):
            wanted = entry.model
            name = wanted if wanted in self.names else by_source.get(wanted)
            title = entry.name or name or default_name(wanted)
            _check_name(title, f"{'an' if kind[0] in 'ae' else 'a'} {kind}", "it")
            if title.casefold() in found:
                raise ConceptAtlasError(
                    f"Two {key} are named '{title}'. Give one under '{section}' another 'name'."
                )
            if name and can_run(self.models[name].source):
                found[title.casefold()] = entry.model_copy(update={"model": name, "name": title})
            elif may_drop:
                self.dropped.append((kind, title))
            else:
                problem = "is only a table or a file, which cannot run" if name else "is not listed"
                raise ConceptAtlasError(
                    f"The {kind} '{title}' is for the model '{wanted}', which {problem}."
                    f"{'' if name else did_you_mean(wanted, self.names)} Name a hub model or a "
                    f"model folder that is under 'models', or remove the {kind} from '{section}'."
                )
        return list(found.values())

    def _refuse_braces(self) -> None:
        sources = [model.source for model in self.models.values()]
        paths = [
            *(path for source in sources for path in local_files(source)),
            *(file.path for file in self.data_files if not file.is_demo),
            *(entry.file for entry in self.categories.values()),
            *(study.liwc for study in self.layers.studies.values()),
            *(path for study in self.audits.values() for path in study.files()),
            *(path for study in self.shortcuts.values() for path in study.files()),
            *(
                path
                for study in self.edits.values()
                for path in study.files() + study.files("text")
            ),
            *self.config.health.files,
            self.wordnet,
            self.namer_kind and self.config.naming.model,
        ]
        for path in map(str, paths):
            if found := _READ_BY_SNAKEMAKE.search(path):
                raise ConceptAtlasError(
                    f"Snakemake reads the '{found[0]}' in '{path}' as a wildcard or a variable. "
                    "Rename it, or give a link to it in the config."
                )

    def _refuse_circle(self, name: str) -> None:
        chain = [name]
        while following := self.models[chain[-1]].restrict_to:
            if following in chain:
                raise ConceptAtlasError(
                    f"restrict_to goes in a circle: {' -> '.join([*chain, following])}. "
                    "Remove it from one of these models."
                )
            chain.append(following)


def _check_name(name: str, what: str, origin: str) -> None:
    unaccented = "".join(char for char in name if unicodedata.category(char)[0] != "M")
    if not _NAME.fullmatch(unaccented):
        raise ConceptAtlasError(
            f"'{name}' cannot name {what}. Give '{origin}' a 'name' of up to 100 "
            "letters, digits, spaces and _.+@()- that starts and ends with a letter or digit."
        )


def _named_categories(files: tuple[CategoryFile, ...]) -> dict[str, CategoryFile]:
    named: dict[str, CategoryFile] = {}
    for entry in files:
        name = entry.reference_name
        if not entry.file.is_file():
            raise ConceptAtlasError(
                f"evaluation.categories: there is no file {entry.file.absolute()}. "
                "Check the spelling."
            )
        _check_name(name, "a reference", entry.path)
        if name.casefold() in (*_BUILT_IN_REFERENCES, *map(str.casefold, named)):
            raise ConceptAtlasError(
                f"evaluation.categories: the name '{name}' is taken. Give the file its own, as in "
                f"'- {{path: {entry.path}, name: my-{name}}}'."
            )
        named[name] = entry
    return named


def _namer_kind(settings: NamingSettings) -> SourceKind | None:
    if settings.model is None or settings.url:
        return None
    kind = checked_kind(SourceSettings(source=settings.model, revision=settings.revision))
    if kind not in ("hub", "folder"):
        raise ConceptAtlasError(
            f"naming.model: '{settings.model}' is a file. Give a model's folder or its Hugging "
            "Face id, or serve the file and set naming.url."
        )
    return kind
