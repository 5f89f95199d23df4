"""The target `layers`: the concepts in each layer's vectors, and what explains them.

torch and scikit-learn are imported only by the steps that need them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from conceptatlas.editing.patches import Patches
from conceptatlas.evaluation.partitions import Partitions
from conceptatlas.io.tables import provenance
from conceptatlas.layers.concepts import derived, labels_by_layer
from conceptatlas.layers.following import follow, with_changes
from conceptatlas.layers.labelled import label_hierarchy
from conceptatlas.layers.occurrences import every_occurrence
from conceptatlas.layers.purity import align_concepts
from conceptatlas.layers.settings import ExtractionSettings, Probe, PuritySettings
from conceptatlas.layers.tagsets import all_tagsets
from conceptatlas.layers.vector_files import write_vectors

Vectors = dict[int, np.ndarray]
"""For each layer, a row per occurrence."""


def extract(
    folder: Path,
    corpus: pa.Table,
    occurrences: pa.Table,
    patches: pa.Table | None,
    settings: ExtractionSettings,
    *,
    variant: str,
    model_facts: dict[str, Any],
    target: Path,
) -> None:
    """Write the vectors into the folder ``target`` as they come, since they can outgrow memory."""
    from conceptatlas.editing.apply import fitting_patch, write_rows
    from conceptatlas.layers.extraction import Extractor
    from conceptatlas.lm.device import hardware

    extractor = Extractor(folder, settings)
    if patches is not None:
        write_rows(extractor.model.table, fitting_patch(extractor.model, patches, "edit", 0))
    facts = provenance(occurrences) | {"model": model_facts, "hardware": hardware()}
    facts["settings"] |= settings.plain() | {"variant": variant}
    batches = extractor.batches(corpus["words"].to_pylist(), occurrences)
    write_vectors(batches, len(occurrences), target, **facts)


def explain(
    concepts: pa.Table,
    members: pa.Table,
    occurrences: pa.Table,
    wordnet: pa.Table | None,
    liwc: Any,
    settings: PuritySettings,
) -> dict[str, pa.Table]:
    """Return the tables alignment, matches and explanations."""
    found = align_concepts(concepts, members, all_tagsets(occurrences, wordnet, liwc), settings)
    return {name: derived(table, concepts, **settings.plain()) for name, table in found.items()}


def follow_communities(
    partitions: Partitions,
    token_ids: np.ndarray,
    members: pa.Table,
    edits: Mapping[str, tuple[pa.Table, pa.Table]],
) -> pa.Table:
    """``edits`` has each edit's members and patches, by its name."""
    edited = []
    for name, (edited_members, patches) in edits.items():
        changed = Patches(patches).of("edit", 0).token_ids
        edited.append(follow(partitions, token_ids, labels_by_layer(edited_members), name, changed))
    table = with_changes(follow(partitions, token_ids, labels_by_layer(members)), edited)
    return derived(table, members, hierarchy=partitions.hierarchy.provenance["settings"])


def extend_labels(
    folder: Path,
    text: pa.Table,
    labels: pa.Table,
    vectors: Vectors,
    members: pa.Table,
    occurrences: pa.Table,
    settings: dict[str, Any],
) -> dict[str, pa.Table]:
    """Give the words of a new ``text`` the labels of the concepts that they fall into."""
    from conceptatlas.layers.extension import classifiers_for, labelled_words, quality_table
    from conceptatlas.layers.extraction import Extractor

    options, concepts = settings["extension"], labels_by_layer(members)
    classifiers = classifiers_for(
        labels, vectors, concepts, occurrences, options["confidence"], options["seed"]
    )
    extraction = settings["extraction"] | {"layers": [*classifiers] or None}
    extractor = Extractor(folder, ExtractionSettings.parse(extraction))
    new_occurrences = every_occurrence(text)
    batches = extractor.batches(text["words"].to_pylist(), new_occurrences) if classifiers else ()
    words = labelled_words(classifiers, batches, new_occurrences)
    tables = {
        "words": words,
        "hierarchy": label_hierarchy(labels, words),
        "quality": quality_table(classifiers),
    }
    extension = options | {"data": provenance(text)["data"]}
    return {name: derived(table, labels, extend=extension) for name, table in tables.items()}


def probe(
    probes: Sequence[Probe],
    vectors: Vectors,
    members: pa.Table,
    occurrences: pa.Table,
    labels: pa.Table | None,
) -> tuple[pa.Table, pa.Table]:
    """Return how many neurons each probe needs, and their ranking."""
    from conceptatlas.layers.neurons import probe_neurons
    from conceptatlas.layers.probe_targets import probe_target

    # All targets come first, so that a wrong probe is refused before any is fitted.
    targets = [probe_target(probe, occurrences, members, labels) for probe in probes]
    counts, rankings = [], []
    for probe, target in zip(probes, targets, strict=True):
        count, ranking = probe_neurons(probe, target, vectors, occurrences)
        counts.append(count)
        rankings.append(ranking)
    recorded = [probe.plain() for probe in probes]
    return (
        derived(pa.concat_tables(counts), members, probes=recorded),
        derived(pa.concat_tables(rankings), members, probes=recorded),
    )
