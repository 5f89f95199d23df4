"""Find the concepts in a language model, see which change its predictions, and edit them.

The names in ``__all__``, and ``SNAKEFILE``, are the public Python interface. Every submodule is
internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from conceptatlas.pipeline.installation import WORKFLOW_ROOT

if TYPE_CHECKING:
    from conceptatlas.alignment.overlap import Alignment
    from conceptatlas.api.audit_result import Audit
    from conceptatlas.api.auditing import audit
    from conceptatlas.api.checking import check_vocabulary
    from conceptatlas.api.comparing import compare
    from conceptatlas.api.edit_result import Edited
    from conceptatlas.api.editing import edit, find_members
    from conceptatlas.api.evaluating import evaluate, rank_models
    from conceptatlas.api.exploring import Explorer, explore
    from conceptatlas.api.functions import align, find_hierarchy, load_embeddings
    from conceptatlas.api.lookup import Community, community, neighbours
    from conceptatlas.api.plotting import plot
    from conceptatlas.api.results import Results, open_results
    from conceptatlas.api.shortcuts import Shortcuts, find_shortcuts
    from conceptatlas.communities.tree import Hierarchy
    from conceptatlas.comparing.result import Comparison
    from conceptatlas.core.errors import ConceptAtlasError
    from conceptatlas.embeddings.table import Embeddings
    from conceptatlas.evaluation.result import Evaluation
    from conceptatlas.health.result import Health

__version__ = "0.1.0"
SNAKEFILE = str(WORKFLOW_ROOT / "workflow" / "Snakefile")
"""The workflow, for a `module` or an `include` in your own Snakefile."""

# Imported on first use: every workflow job starts here and should pay only for its own stage.
_HOMES = {
    "Alignment": "alignment.overlap",
    "Comparison": "comparing.result",
    "Health": "health.result",
    "check_vocabulary": "api.checking",
    "compare": "api.comparing",
    "Audit": "api.audit_result",
    "ConceptAtlasError": "core.errors",
    "Edited": "api.edit_result",
    "Embeddings": "embeddings.table",
    "Evaluation": "evaluation.result",
    "Hierarchy": "communities.tree",
    "Results": "api.results",
    "align": "api.functions",
    "audit": "api.auditing",
    "edit": "api.editing",
    "find_hierarchy": "api.functions",
    "find_shortcuts": "api.shortcuts",
    "Shortcuts": "api.shortcuts",
    "find_members": "api.editing",
    "load_embeddings": "api.functions",
    "open_results": "api.results",
    "evaluate": "api.evaluating",
    "rank_models": "api.evaluating",
    "Community": "api.lookup",
    "community": "api.lookup",
    "neighbours": "api.lookup",
    "plot": "api.plotting",
    "Explorer": "api.exploring",
    "explore": "api.exploring",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "SNAKEFILE", "__version__"]
