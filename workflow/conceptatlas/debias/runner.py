"""Putting the bias items to the unedited model, to every arm of an edit, and to a tuned encoder."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.editing.apply import check_fit, patched, write_rows
from conceptatlas.editing.patches import Patch, Patches, rows_hash
from conceptatlas.lm.cloze import Cloze
from conceptatlas.lm.model import Model
from conceptatlas.lm.predictor import Predictor
from conceptatlas.scoring.questions import Questions
from conceptatlas.scoring.settings import ScoringSettings

logger = logging.getLogger(__name__)


class BiasRunner:
    """One pretrained model, ready to answer the items."""

    def __init__(self, folder: Path, items: pa.Table, settings: ScoringSettings) -> None:
        model = Model(folder)
        self.questions = Questions(items, Cloze(model), settings)
        self.predictor = Predictor(model, settings.mixed_precision)

    def answer(self) -> tuple[pa.Table, np.ndarray]:
        """Return the answers, and the states from which an edit's can be had quickly."""
        states = self.predictor.states(self.questions.queries)
        return self.questions.answers(self.predictor, states), states

    def answer_edited(self, patches: Patches, states: np.ndarray, tied_output: str) -> pa.Table:
        """Return the answers of every arm and seed. ``states`` are the unedited model's."""
        check_fit(self.predictor.model, patches)
        known: dict[tuple[bytes, str], pa.Table] = {}
        parts = []
        for arm, seed in patches.variants:
            patch = patches.of(arm, seed)
            # A method that draws no random numbers gives every seed the same patch.
            key = patch.token_ids.tobytes(), rows_hash(patch.rows)
            if key not in known:
                with patched(self.predictor.tables(tied_output), patch):
                    edited = self.questions.restate(self.predictor, states, patch.token_ids)
                    known[key] = self.questions.answers(self.predictor, edited)
            logger.info("%s, seed %d, is scored", arm, seed)
            parts.append(with_columns(known[key], arm=arm, seed=seed))
        return pa.concat_tables(parts)

    def answer_tuned(self, tagger: Model, patch: Patch | None, tied_output: str) -> pa.Table:
        """Answer with a tagger's encoder, under the head that this arm had before tuning."""
        if patch:
            for weight in self.predictor.tables(tied_output):
                write_rows(weight, patch)
        tuned = tagger.network.base_model.state_dict()
        report = self.predictor.model.network.base_model.load_state_dict(tuned, strict=False)
        if foreign := [name for name in report.unexpected_keys if "pooler" not in name]:
            raise ConceptAtlasError(
                f"The tuned {foreign[0]} has no place in the language model, so bias cannot be "
                "measured after fine-tuning. Set the experiment's fine_tune to false."
            )
        return self.answer()[0]


def with_columns(table: pa.Table, **values: object) -> pa.Table:
    for name, value in values.items():
        table = table.append_column(name, pa.repeat(value, len(table)))
    return table
