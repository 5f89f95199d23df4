"""Settings of a fine-tune."""

from typing import Annotated

from pydantic import Field

from conceptatlas.core.settings import Count, Real, Settings, Whole


class TrainingSettings(Settings):
    epochs: Annotated[Real, Field(gt=0, le=1000)] = 5
    batch_size: Annotated[Whole, Field(ge=1, le=65536)] = 16
    learning_rate: Annotated[Real, Field(gt=0, lt=1)] = 5e-5
    max_length: Annotated[Whole, Field(ge=8, le=65536)] = 128
    mixed_precision: bool = True
    checkpoint_steps: Count = 200
