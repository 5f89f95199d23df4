"""The occurrences that belong to a probed concept."""

import numpy as np
import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.layers.answers import tidy_label, with_ancestors
from conceptatlas.layers.concepts import labels_by_layer
from conceptatlas.layers.occurrences import corpus_tagsets, word_numbers
from conceptatlas.layers.settings import Probe


def probe_target(
    probe: Probe, occurrences: pa.Table, members: pa.Table, labels: pa.Table | None
) -> np.ndarray:
    chosen = np.ones(len(occurrences), bool)
    if probe.words:
        numbers, words = word_numbers(occurrences)
        wanted = {word.casefold() for word in probe.words}
        chosen &= np.array([word.casefold() in wanted for word in words])[numbers]
    if probe.tag:
        chosen &= _tagged(probe.tag, occurrences)
    if probe.label and labels is not None:
        chosen &= _labelled(tidy_label(probe.label), members, labels)
    return chosen


def _tagged(given: str, occurrences: pa.Table) -> np.ndarray:
    """ "ner:PER" takes B-PER and I-PER."""
    (tagset, _, wanted), known = given.partition(":"), corpus_tagsets(occurrences)
    if tagset not in known:
        raise ConceptAtlasError(
            f"neurons: the corpus has no '{tagset}' tags. It has: {', '.join(known) or 'none'}."
        )
    numbers, tags = word_numbers(occurrences, f"tag_{tagset}")
    spellings = (wanted, f"B-{wanted}", f"I-{wanted}")
    fitting = [number for number, tag in enumerate(tags) if tag in spellings]
    if not fitting:
        raise ConceptAtlasError(
            f"neurons: no occurrence has the tag '{given}'.{did_you_mean(wanted, tags)} "
            "Choose one that the corpus has."
        )
    return np.isin(numbers, fitting)


def _labelled(wanted: str, members: pa.Table, labels: pa.Table) -> np.ndarray:
    """A label takes in all that lies under it, in any layer."""
    concepts, rows = labels_by_layer(members), labels.to_pylist()
    found = [
        concepts[row["layer"]] == row["concept"]
        for row in rows
        if wanted in with_ancestors(row["label"])
    ]
    if not found:
        raise ConceptAtlasError(
            f"neurons: no concept of this study has the label '{wanted}'."
            f"{did_you_mean(wanted, (row['label'] for row in rows))} Give it to some with "
            "'conceptatlas annotate', or take the entry out until then."
        )
    return np.any(found, axis=0)
