"""The keys of config.yaml: the list of models, and each stage's section."""

from typing import Any, Self

from pydantic import model_validator

from conceptatlas.alignment.settings import AlignmentSettings, PublishedPair
from conceptatlas.auditing.settings import AuditSettings
from conceptatlas.auditing.shortcuts.settings import ShortcutSettings
from conceptatlas.communities.settings import HierarchySettings
from conceptatlas.comparing.settings import CompareSettings
from conceptatlas.core.settings import Settings, Text, Texts
from conceptatlas.debias.settings import DebiasSettings
from conceptatlas.editing.settings import EditSettings
from conceptatlas.embeddings.settings import EmbeddingSettings, SourceSettings
from conceptatlas.evaluation.settings import EvaluationSettings, NamingSettings, StabilitySettings
from conceptatlas.health.settings import HealthSettings
from conceptatlas.layers.settings import LayersSettings
from conceptatlas.search.settings import FirstSearchSettings, SearchSettings
from conceptatlas.tasks.settings import TasksSettings

PER_MODEL_SECTIONS = ("embeddings", "search", "hierarchy", "stability")
_LISTS = {"audit": "studies", "shortcuts": "studies", "edit": "studies", "debias": "experiments"}


class ModelEntry(SourceSettings):
    name: Text | None = None
    restrict_to: Text | None = None
    embeddings: EmbeddingSettings = EmbeddingSettings()
    search: FirstSearchSettings = FirstSearchSettings()
    hierarchy: HierarchySettings = HierarchySettings()
    stability: StabilitySettings = StabilitySettings()


class CommandSettings(Settings):
    """What `conceptatlas run` tells the workflow of its command line, which no rule can see."""

    targets: Texts = ()
    replaces_models: bool = False


class Config(Settings):
    """The schema of config.yaml."""

    embeddings: EmbeddingSettings = EmbeddingSettings()
    search: SearchSettings = SearchSettings()
    hierarchy: HierarchySettings = HierarchySettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    stability: StabilitySettings = StabilitySettings()
    naming: NamingSettings = NamingSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    published_alignment: tuple[PublishedPair, ...] = ()
    health: HealthSettings = HealthSettings()
    compare: CompareSettings = CompareSettings()
    audit: AuditSettings = AuditSettings()
    shortcuts: ShortcutSettings = ShortcutSettings()
    edit: EditSettings = EditSettings()
    debias: DebiasSettings = DebiasSettings()
    tasks: TasksSettings = TasksSettings()
    layers: LayersSettings = LayersSettings()
    models: tuple[ModelEntry, ...] = ()
    command: CommandSettings = CommandSettings()

    @classmethod
    def parse(cls, values: Any) -> Self:
        if isinstance(values, dict):
            # Every model inherits the shared sections, and would repeat their mistakes.
            super().parse({key: value for key, value in values.items() if key != "models"})
        return super().parse(values)

    @model_validator(mode="before")
    @classmethod
    def _inherit(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        values = _with_appended_entries(values)
        models = values.get("models") or []
        models = [models] if isinstance(models, str) else models
        if isinstance(models, list):
            models = [_with_shared_sections(entry, values) for entry in models]
        return {**values, "models": models}


def _with_appended_entries(values: dict[str, Any]) -> dict[str, Any]:
    """A key such as ``audit.NAME`` adds one entry, so that it can be appended to any config."""
    joined = dict(values)
    for key, entry in values.items():
        section, _, name = str(key).partition(".")
        if name and section in _LISTS and isinstance(entry, dict):
            given = joined.get(section) or {}
            if isinstance(given, dict):
                listed = given.get(_LISTS[section]) or []
                entries = [
                    *(listed if isinstance(listed, list) else [listed]),
                    {"name": name} | entry,
                ]
                joined[section] = given | {_LISTS[section]: entries}
                del joined[key]
    return joined


def _with_shared_sections(entry: Any, config: dict[str, Any]) -> Any:
    entry = {"source": entry} if isinstance(entry, str) else entry
    if not isinstance(entry, dict):
        return entry
    merged = dict(entry)
    for section in PER_MODEL_SECTIONS:
        shared, given = config.get(section) or {}, entry.get(section) or {}
        if isinstance(shared, dict) and isinstance(given, dict):
            merged[section] = {key: shared[key] for key in shared if key != "backend"} | given
    return merged
