"""The target `evaluation`: the evidence for each community, and its name."""

import logging
from collections.abc import Sequence

import pyarrow as pa

from conceptatlas.evaluation.case_variants import case_variants
from conceptatlas.evaluation.confidence import in_core
from conceptatlas.evaluation.flags import flag_table
from conceptatlas.evaluation.geography import geographic_order
from conceptatlas.evaluation.labels import carrier_table
from conceptatlas.evaluation.naming import name_table
from conceptatlas.evaluation.number_order import number_order
from conceptatlas.evaluation.numerals import all_labels
from conceptatlas.evaluation.partitions import ClusteredEmbeddings
from conceptatlas.evaluation.precision import core_precision_table, precision_table
from conceptatlas.evaluation.result import Evaluation
from conceptatlas.evaluation.settings import EvaluationSettings, NullSettings
from conceptatlas.evaluation.user_terms import term_table

logger = logging.getLogger(__name__)


def evaluate(
    model: ClusteredEmbeddings,
    settings: EvaluationSettings,
    references: Sequence[pa.Table],
    categories: Sequence[pa.Table],
    *,
    stability: pa.Table,
    seed_agreement: pa.Table,
    confidence: pa.Table,
) -> Evaluation:
    """The last three tables come from `measure_stability`, which takes longer than all the rest."""
    null = NullSettings.parse(settings.part(NullSettings))
    logger.info("testing the communities against outside data")
    labels = all_labels([*references, *categories], model.words)
    precision, carriers = precision_table(model.partitions, labels, null), carrier_table(labels)
    core = in_core(model.partitions, confidence)
    logger.info("naming the communities")
    return Evaluation(
        precision=precision,
        stability=stability,
        seed_agreement=seed_agreement,
        flags=flag_table(model, null.alpha),
        community_names=name_table(model, precision, carriers),
        geography=geographic_order(model, labels, null),
        number_order=number_order(model, settings.number_ranges, null),
        case_variants=case_variants(model, null),
        suggested_names=None,
        confidence=confidence,
        core_precision=core_precision_table(model.partitions, precision, carriers, core),
        terms=term_table(model, categories),
        _model=lambda: model,
    )
