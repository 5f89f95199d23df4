"""Settings of the comparisons."""

from typing import Annotated

from pydantic import Field

from conceptatlas.core.settings import Listed, Settings, Text, Texts


class CompareStudy(Settings):
    """A model, and one or more checkpoints that were trained from it."""

    before: Text
    after: Annotated[Texts, Field(min_length=1)]


class CompareSettings(Settings):
    studies: Annotated[tuple[CompareStudy, ...], Listed] = ()
