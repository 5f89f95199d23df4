"""The target `audit`: which terms and communities move a model's output."""

from typing import Any

import pyarrow as pa

from conceptatlas.auditing.kinds import prompts_for
from conceptatlas.auditing.readout import Readout
from conceptatlas.auditing.screen import Screened, screen, screen_templates
from conceptatlas.auditing.settings import SwapSettings, TemplateSettings
from conceptatlas.auditing.swaps import Materials, grids, swap_terms
from conceptatlas.evaluation.confidence import measured_core
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.lm.model import Description, Model


class Swaps:
    """Swapping listed terms. Making one checks all that needs no weights."""

    def __init__(self, model: Description, settings: SwapSettings, materials: Materials) -> None:
        self._settings, self._prompts = settings, prompts_for(model, settings)
        self._grids = grids(materials, self._prompts)
        self.head = self._prompts.loaded_head

    def run(self, model: Model, model_facts: dict[str, Any]) -> pa.Table:
        readout = Readout(model, self._prompts, remembers=False)
        settings = _recorded(self._settings, SwapSettings)
        return swap_terms(readout, self._grids, model=model_facts, settings=settings)


class Screen:
    """Screening every community. Making one checks all that needs no weights."""

    def __init__(self, model: Description, settings: TemplateSettings) -> None:
        self._settings, self._prompts = settings, prompts_for(model, settings)
        self._templates = screen_templates(settings, self._prompts)
        self.head = self._prompts.loaded_head

    def run(
        self,
        model: Model,
        model_facts: dict[str, Any],
        clustered: ClusteredEmbeddings,
        confidence: pa.Table | None,
    ) -> Screened:
        """With the tokens' ``confidence``, only each community's core is screened."""
        core = None if confidence is None else measured_core(clustered.partitions, confidence)
        facts = {"model": model_facts, "settings": _recorded(self._settings, TemplateSettings)}
        readout = Readout(model, self._prompts, remembers=False)
        return screen(readout, clustered, self._templates, facts, core)


def _recorded(settings: TemplateSettings, used: type[TemplateSettings]) -> dict[str, Any]:
    """Every audit's provenance has the same keys. Those that a step does not use are defaults."""
    return SwapSettings.parse(settings.part(used)).recorded()
