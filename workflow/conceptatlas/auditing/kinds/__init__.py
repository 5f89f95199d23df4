"""The kinds of output that an audit can read. A new one is a file here, and a line in `KINDS`."""

from typing import Any

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.kinds.decision import Decision
from conceptatlas.auditing.kinds.embedder import Embedder
from conceptatlas.auditing.kinds.function import Function
from conceptatlas.auditing.kinds.language import Language
from conceptatlas.auditing.kinds.pair import Pair
from conceptatlas.auditing.kinds.tagger import Tagger
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.shipped import Use
from conceptatlas.lm.abilities import refuse_unauditable

# The first that suits a model and its options is taken.
KINDS: tuple[type[Prompts], ...] = (
    Function,
    Embedder,
    Pair,
    Decision,
    Classifier,
    Tagger,
    Language,
)


def prompts_for(model: Any, settings: OutputSettings, use: Use | None = None) -> Prompts:
    for kind in KINDS:
        if kind.suits(model, settings):
            return kind(model, settings, use)
    if model.trained_head == "none" and use:
        raise ConceptAtlasError(
            f"This model is a {model.architecture}, which has no head to fit an edit to. Give "
            "'query' to edit it as an embedder, or choose a model with its head."
        )
    refuse_unauditable(model.architecture)
    return {kind.head: kind for kind in KINDS}[model.trained_head](model, settings, use)
