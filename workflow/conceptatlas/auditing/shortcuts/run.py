"""The target `shortcuts`: rank the concepts in some texts, and confirm the leaders in others."""

import logging
from typing import Any

import numpy as np

from conceptatlas.auditing.kinds.classifier import Classifier
from conceptatlas.auditing.screen import check_communities
from conceptatlas.auditing.settings import OutputSettings
from conceptatlas.auditing.shortcuts.answers import Answers
from conceptatlas.auditing.shortcuts.confirming import confirm
from conceptatlas.auditing.shortcuts.ranking import leaders
from conceptatlas.auditing.shortcuts.result import ShortcutTables, tabulate
from conceptatlas.auditing.shortcuts.sample import Sample
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions
from conceptatlas.auditing.word_places import WordPlaces
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.device import hardware
from conceptatlas.lm.model import Description, Model

logger = logging.getLogger(__name__)

MOST_RANKED = 25_000  # texts


class ShortcutSearch:
    """Making one reads the texts, and checks all that needs no weights."""

    def __init__(self, model: Description, settings: ShortcutOptions) -> None:
        if model.trained_head != "sequence" or model.config.problem_type == "regression":
            raise ConceptAtlasError(
                f"Shortcuts are sought in a classifier of texts, and this {model.architecture} "
                "gives no text a label. Give a fine-tuned classifier, or audit this model."
            )
        self._settings = settings
        self._prompts = Classifier(model, OutputSettings(label=settings.label))
        self._sample = Sample(settings, self._prompts)

    def run(
        self, model: Model, model_facts: dict[str, Any], clustered: ClusteredEmbeddings
    ) -> ShortcutTables:
        check_communities(model, clustered)
        sample, settings = self._sample, self._settings.part(ShortcutOptions)
        answers, ranked = Answers(model, self._prompts, sample), min(sample.ranking, MOST_RANKED)
        logger.info("ranking the concepts in %s texts", f"{ranked:,}")
        given = answers.of_sample(np.arange(ranked))
        chances = np.column_stack([answers.chance(given, outcome) for outcome in answers.outcomes])
        leading = leaders(sample, WordPlaces(clustered, self._prompts, model), chances)
        settings["is_file"] = isinstance(settings["texts"], str)
        if not settings["is_file"]:
            settings["texts"] = f"{len(settings['texts'])} texts"
        facts: dict[str, Any] = {"model": model_facts, "settings": settings, "hardware": hardware()}
        facts |= {"texts": len(sample.texts), "ranked": ranked}
        facts["are_pairs"] = len(sample.texts[0]) > 1
        return tabulate(clustered.partitions, leading, confirm(sample, answers, leading), facts)
