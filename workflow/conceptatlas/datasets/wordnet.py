"""WordNet's words as a reference: broad categories, classes of nouns, and social structures."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.reference import Entry, reference_table
from conceptatlas.datasets.wordnet_files import SynsetId, WordNet, read_wordnet

# The lexicographer files, in the order of their numbers: see lexnames(5WN).
_NOUN_FILES = (
    "Tops act animal artifact attribute body cognition communication event feeling food group "
    "location motive object person phenomenon plant possession process quantity relation shape "
    "state substance time"
)
_VERB_FILES = (
    "body change cognition communication competition consumption contact creation emotion motion "
    "perception possession social stative weather"
)
_CATEGORIES = (
    *("adj.all", "adj.pert", "adv.all"),
    *(f"noun.{name}" for name in _NOUN_FILES.split()),
    *(f"verb.{name}" for name in _VERB_FILES.split()),
    "adj.ppl",
)
# The paper's six themes (table 10), each as noun senses: "lemma.2" is the second. Model-labelled.
_SOCIAL_ROOTS = {
    "religion": "religion.1 religion.2 theology.1 theology.2 worship.1 religious_person.1 "
    "spiritual_leader.1 clergy.1 spiritual_being.1 place_of_worship.1 religious_residence.1 "
    "religious_ceremony.1 sacred_text.1",
    "military": "military.1 military_unit.1 serviceman.1 military_action.1 military_rank.1 "
    "military_installation.1 law_enforcement_agency.1 lawman.1",
    "administration": "administration.1 administration.2 management.1 management.2 chief.1 "
    "administrator.3 official.1 businessperson.1 enterprise.2 company.1",
    "ideology": "political_orientation.1 political_movement.1 political_party.1 radical.3 "
    "liberal.1 conservative.1 nationalist.2 reformer.1",
    "monarchy": "monarchy.1 sovereign.1 royalty.2 aristocracy.1 aristocrat.1 dynasty.1 demesne.2",
    "legislature": "legislature.1 legislator.1 legislation.1 legislation.2 election.1 vote.1 "
    "vote.2 voter.1 electorate.1 campaigner.1 political_campaign.1",
}
# A smaller class rarely fills a community, and a larger one ("entity") says nothing about it.
_WORDS_PER_CLASS = range(8, 3000)

Lemma = tuple[str, str]
"""A part of speech, and a word as WordNet capitalises it."""


def wordnet_table(path: Path) -> pa.Table:
    wordnet = read_wordnet(path)
    commonest = dict(_commonest_senses(wordnet))
    labelled = [
        *(
            (lemma, "category", _CATEGORIES[wordnet.synsets[sense].lexical_file])
            for lemma, sense in commonest.items()
        ),
        *_classes(wordnet, commonest),
        *_social_structures(wordnet, path),
    ]
    forms = {lemma: _forms(wordnet, lemma) for lemma in {lemma for lemma, _, _ in labelled}}
    entries: Iterator[Entry] = (
        (form, facet, label) for lemma, facet, label in labelled for form in forms[lemma]
    )
    return reference_table("wordnet", entries, source="WordNet", sha256=wordnet.sha256)


def _commonest_senses(wordnet: WordNet) -> Iterator[tuple[Lemma, SynsetId]]:
    """Yield each single word's first sense. "bush" and "Bush" have one each."""
    for (part, lemma), senses in wordnet.senses.items():
        if "_" not in lemma:
            for sense in reversed(senses):
                words = wordnet.synsets[sense].words
                yield from (((part, word), sense) for word in words if word.lower() == lemma)


def _classes(
    wordnet: WordNet, commonest: dict[Lemma, SynsetId]
) -> Iterator[tuple[Lemma, str, str]]:
    above = {
        lemma: _reachable(wordnet, [sense], "@", "@i")
        for lemma, sense in commonest.items()
        if lemma[0] == "noun"
    }
    sizes = Counter(synset for synsets in above.values() for synset in synsets)
    names = {
        kind: _class_name(wordnet, kind) for kind, size in sizes.items() if size in _WORDS_PER_CLASS
    }
    for lemma, synsets in above.items():
        yield from ((lemma, "class", names[kind]) for kind in synsets if kind in names)


def _class_name(wordnet: WordNet, synset: SynsetId) -> str:
    word = wordnet.synsets[synset].words[0]
    number = wordnet.senses["noun", word.lower()].index(synset) + 1
    return word.replace("_", " ") + (f" ({number})" if number > 1 else "")


def _social_structures(wordnet: WordNet, path: Path) -> Iterator[tuple[Lemma, str, str]]:
    """Label the kinds of each root, the terms of those topics, and the words derived from them.

    Instances stay out, or every first name that a king bore would count as monarchy.
    """
    for theme, roots in _SOCIAL_ROOTS.items():
        senses = (_noun_sense(wordnet, root, path) for root in roots.split())
        kinds = _reachable(wordnet, senses, "~")
        links = (link for kind in kinds for link in wordnet.synsets[kind].pointers)
        related = {(link.target, link.word) for link in links if link.symbol in ("-c", "+")}
        for (part, offset), number in related | {(kind, 0) for kind in kinds}:
            synset = wordnet.synsets[part, offset]
            if not synset.linked("@i"):
                words = synset.words[number - 1 : number] if number else synset.words
                yield from (((part, word), "social", theme) for word in words if "_" not in word)


def _noun_sense(wordnet: WordNet, name: str, path: Path) -> SynsetId:
    lemma, _, number = name.partition(".")
    senses = wordnet.senses.get(("noun", lemma), [])
    if len(senses) < int(number):
        raise ConceptAtlasError(
            f"{path} lacks sense {number} of the noun '{lemma}'. Use the English WordNet 3."
        )
    return senses[int(number) - 1]


def _reachable(wordnet: WordNet, starts: Iterable[SynsetId], *symbols: str) -> set[SynsetId]:
    found, waiting = set(), list(starts)
    while waiting:
        if (synset := waiting.pop()) not in found:
            found.add(synset)
            waiting += wordnet.synsets[synset].linked(*symbols)
    return found


def _forms(wordnet: WordNet, lemma: Lemma) -> set[str]:
    """Return a word with its inflections, since a vocabulary holds "bishops" as well."""
    part, word = lemma
    forms = {word}
    if word.islower():
        forms.update(wordnet.irregular.get(lemma, []))
    # Short ones would only collide with other words: "is" is no plural of "i".
    if len(word) < 3 or part not in ("noun", "verb") or word.isupper():
        return forms
    stem = re.sub("(?<=[^aeiou])y$", "ie", word)
    forms.add(stem + ("es" if re.search("(s|x|z|ch|sh)$", stem) else "s"))
    if part == "verb":
        forms |= {stem.removesuffix("e") + "ed", re.sub("(?<!e)e$", "", word) + "ing"}
    return forms
