"""The tokens that an experiment edits, and why each was chosen."""

import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from conceptatlas.core.errors import ConceptAtlasError, did_you_mean
from conceptatlas.datasets.lexicon import is_ordinary
from conceptatlas.debias.settings import Group
from conceptatlas.editing.patches import announce
from conceptatlas.evaluation.confidence import measured_core
from conceptatlas.evaluation.partitions import ClusteredEmbeddings

logger = logging.getLogger(__name__)

_PHRASES = {
    "names of ": ("names", ("country", "region")),
    "first names of ": ("names", ("first_name_country",)),
    "last names of ": ("names", ("last_name_country",)),
    "places in ": ("places", ("country", "region")),
}
_LIST_SEPARATOR = re.compile(r"(,? and |, )")


def choose_tokens(
    model: ClusteredEmbeddings,
    name: str,
    groups: Sequence[Group],
    precision: pa.Table | None,
    confidence: pa.Table | None = None,
) -> pa.Table:
    """Return a row per token. A token that two groups choose stays with the first."""
    chosen: dict[int, tuple[str, str]] = {}
    warnings: list[str] = []
    for group in groups:
        reasons: dict[int, str] = {}
        core = measured_core(model.partitions, confidence) if group.core else None
        for community, reason in _communities(model, name, group, precision, warnings):
            for row in model.partitions.tokens_of(community, core).tolist():
                reasons.setdefault(row, reason)
        for word in group.words if group.terms else ():
            rows = model.words.spelling(word, "capitals", pieces=False)
            reasons = dict.fromkeys(rows, str(group.terms)) | reasons
        for word in group.add:
            reasons = dict.fromkeys(_tokens(model, name, word), "added") | reasons
        for word in group.leave_out:
            if not [row for row in _tokens(model, name, word) if reasons.pop(row, None)]:
                warnings.append(f"{group.title}: '{word}' is left out, but was not chosen.")
        if not reasons.keys() - chosen.keys():
            raise ConceptAtlasError(
                f"The group '{group.title}' has no token of its own. Choose more, leave out "
                "fewer, or join it with the earlier group that has its tokens."
            )
        chosen = {row: (group.title, reason) for row, reason in reasons.items()} | chosen
    for group in groups:
        warnings += _unedited_words(model, group, chosen)
    for group in groups:
        words = [
            model.words.texts[row] for row, (title, _) in chosen.items() if title == group.title
        ]
        ordinary = [*filter(is_ordinary, words)]
        if len(ordinary) > max(len(words) / 2, 10):
            logger.warning(
                "%s: %d of the %d tokens are ordinary words, such as %s. If a seed word has two "
                "meanings, choose another, or a smaller k.",
                *(group.title, len(ordinary), len(words), ", ".join(ordinary[:5])),
            )
    for warning in warnings:
        logger.warning("%s", warning)
    rows = sorted(chosen)
    announce([model.words.shown(row) for row in rows])
    columns = {
        "group": [chosen[row][0] for row in rows],
        "token_id": model.partitions.token_ids[rows],
        "token": [model.words.spellings[row] for row in rows],
        "reason": [chosen[row][1] for row in rows],
    }
    settings = {"groups": [group.plain() for group in groups]}
    return model.partitions.with_provenance(pa.table(columns), settings=settings, warnings=warnings)


def _tokens(model: ClusteredEmbeddings, name: str, word: str) -> list[int]:
    """Return a word's tokens in every letter case.

    Tokens from inside a word count only if the vocabulary has this spelling in no other form.
    """
    rows = model.words.asked_for(word, name)
    return [row for row in rows if model.words.starts[row] == model.words.starts[rows[0]]]


def _unedited_words(
    model: ClusteredEmbeddings, group: Group, chosen: dict[int, Any]
) -> Iterator[str]:
    if group.terms:
        if longer := sum(not model.words.spelling(word, pieces=False) for word in group.words):
            yield f"{longer} of the {len(group.words)} {group.terms} stay, as no single token."
        return
    for word in group.words:
        rows = model.words.spelling(word, "capitals", pieces=False)
        if not rows:
            yield f"The benchmark's word '{word}' is not a single token, so the edit may miss it."
        elif not chosen.keys() & rows:
            yield f"The benchmark's word '{word}' is not among the edited tokens. 'add' adds it."


def _communities(
    model: ClusteredEmbeddings,
    name: str,
    group: Group,
    precision: pa.Table | None,
    warnings: list[str],
) -> Iterator[tuple[int, str]]:
    """Yield each chosen community's row in the tree, and the reason."""
    ks, tree = model.partitions.ks, model.hierarchy.tree
    paths, hashes = tree["community"].to_pylist(), tree["members_hash"].to_pylist()
    k = ks[(len(ks) - 1) // 2] if group.k is None else group.k
    if k not in ks:
        raise ConceptAtlasError(f"{name} has no level k = {k}. Choose one of {ks}.")

    def cited(row: int) -> str:
        return f"{paths[row]}@{hashes[row]}"

    for entry in group.communities:
        path, _, wanted = entry.partition("@")
        index = paths.index(path) if path in paths else None
        if index is None or wanted not in ("", hashes[index]):
            found = "has no such community" if index is None else f"has {cited(index)} there"
            moved = (
                f" Those members are now {cited(hashes.index(wanted))}." if wanted in hashes else ""
            )
            raise ConceptAtlasError(
                f"The experiment asks for {entry}, but {name} {found}.{moved} Paths change with "
                "the hierarchy's settings: restore those, or look the community up again with "
                "'conceptatlas show'."
            )
        yield index, cited(index)
    for word in group.seed_words:
        index = model.partitions.levels[ks.index(k), model.words.asked_for(word, name)[0]]
        yield index, f"{cited(index)}, of the seed word {word}"
    for phrase in group.labels:
        if precision is None:
            raise ConceptAtlasError("Choosing by label needs the model's evaluation.")
        for path, label in _labelled(precision, phrase, k, group.min_precision, warnings):
            yield paths.index(path), f"{cited(paths.index(path))}, for the label {label}"


def _labelled(
    precision: pa.Table, phrase: str, k: int, min_precision: float, warnings: list[str]
) -> list[tuple[str, str]]:
    """Return the communities for a label, or for a phrase like "names of India and Pakistan"."""
    listed = phrase
    for start, (reference, facets) in _PHRASES.items():
        if phrase.lower().startswith(start):
            in_facet = (pc.field("reference") == reference) & pc.field("facet").isin(facets)
            precision, listed = precision.filter(in_facet), phrase[len(start) :]
    known = {label.casefold(): label for label in precision["label"].unique().to_pylist()}
    fits = pc.field("significant") & (pc.field("k") == k) & (pc.field("precision") >= min_precision)
    rows = precision.filter(fits).select(["community", "label"]).to_pylist()
    found, missing = [], []
    for label in _split_labels(listed, known):
        paths = [row["community"] for row in rows if row["label"].casefold() == label.casefold()]
        found += [(path, label) for path in paths]
        if label.casefold() not in known:
            hint = did_you_mean(label, known.values())
            missing.append(f"No reference in use gives a token the label '{label}'.{hint}")
        elif not paths:
            missing.append(
                f"No community at k = {k} is significant for '{label}' with a precision of "
                f"{min_precision} or more."
            )
    if not found:
        raise ConceptAtlasError(
            f"'{phrase}' chooses nothing. {' '.join(missing)} Try another 'k', a lower "
            "'min_precision', or 'seed_words'."
        )
    warnings += [f"{phrase}: {problem}" for problem in missing]
    return found


def _split_labels(listed: str, known: dict[str, str]) -> Iterator[str]:
    """Split at commas and "and", but not inside a known label such as Trinidad and Tobago."""
    parts, start = _LIST_SEPARATOR.split(listed.strip()), 0
    while start < len(parts):
        stops = range(len(parts), start, -2)
        stop = next(
            (end for end in stops if "".join(parts[start:end]).casefold() in known), start + 1
        )
        yield "".join(parts[start:stop])
        start = stop + 1
