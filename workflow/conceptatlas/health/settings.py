"""Settings of the check of a vocabulary."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator

from conceptatlas.core.settings import Listed, Settings, Text, Texts
from conceptatlas.datasets.settings import checked_texts

MOST_BYTES_TO_VERIFY = 8e9  # of weights, unless the user asks


def bytes_of_weights(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files if file.suffix in (".safetensors", ".bin"))


class HealthSettings(Settings):
    corpus: Annotated[tuple[Annotated[Text, BeforeValidator(checked_texts)], ...], Listed] = ()
    verify: bool | Literal["auto"] = "auto"
    repair: Texts = ()

    @property
    def files(self) -> list[Path]:
        return [Path(name).expanduser() for name in self.corpus]
