"""Settings of a search for shortcuts."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from conceptatlas.core.settings import Listed, Settings, Text
from conceptatlas.datasets.settings import checked_texts


class ShortcutOptions(Settings):
    texts: Annotated[Any, BeforeValidator(checked_texts)]
    label: Annotated[Text, BeforeValidator(str)] | None = None

    def files(self) -> list[Path]:
        return [Path(self.texts).expanduser()] if isinstance(self.texts, str) else []


class ShortcutStudy(ShortcutOptions):
    name: Text | None = None
    model: Text


class ShortcutSettings(Settings):
    studies: Annotated[tuple[ShortcutStudy, ...], Listed] = ()
