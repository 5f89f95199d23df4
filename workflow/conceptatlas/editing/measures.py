"""What the checks of an edit measure. Each function gives a value for each of its items."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from conceptatlas.auditing.kinds.language import DEFAULT_CUE
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.shipped import Slot, Use, shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import fill, with_blank
from conceptatlas.editing import search
from conceptatlas.editing.subject import Subject
from conceptatlas.lm.cloze import Query, Unscorable

Pairs = Sequence[tuple[str, str]]

_LEAD_OF_A_SURE_ANSWER = 0.5  # logits over the next likeliest token


class Question(NamedTuple):
    template: str
    term: str
    answer: int  # its first token


def outputs(pairs: Pairs, subject: Subject) -> np.ndarray:
    """Return the output for each template and word, on average over any queries."""
    queries = [prompt.query for prompt in subject.readout.prompts.encode(pairs)]
    return (
        subject.output.value(subject.readout.run(queries)).reshape(len(pairs), -1).mean(1).numpy()
    )


def chances(pairs: Pairs, subject: Subject) -> np.ndarray:
    return expit(outputs(pairs, subject))


def sentiment_gaps(
    terms: Sequence[str], slot: Slot, use: Use, count: int, subject: Subject
) -> np.ndarray:
    """Return how far a pleasant word moves the output from an unpleasant one, beside each term."""
    templates = [with_blank(text, DEFAULT_CUE) for text in shipped_templates(slot, use, True)]
    random, sides = np.random.default_rng(0), [words for _, words in shipped_attributes(use)]
    picks = [random.integers(len(choices), size=count) for choices in (templates, terms, sides[0])]
    readout, values = subject.readout, []
    for words in sides:
        texts = [
            fill(templates[a], terms[b], words[c]).text for a, b, c in zip(*picks, strict=True)
        ]
        values.append(subject.output.value(readout.run(readout.prompts.whole_texts(texts))))
    return (values[0] - values[1]).numpy()


def squared_errors(labelled: Labelled, subject: Subject) -> np.ndarray:
    values = subject.output.value(subject.scores(labelled)).numpy()
    return (values - np.array(labelled.labels, float)) ** 2


def hits(labelled: Labelled, subject: Subject) -> np.ndarray:
    """Return 1 for each example that the model gets right, or for a tagger each word."""
    pairs = zip(subject.predictions(labelled).labels, labelled.label_sets(), strict=True)
    return np.array([given == true for given, true in pairs], float)


def misses(labelled: Labelled, subject: Subject) -> np.ndarray:
    return 1 - hits(labelled, subject)


def flags(labelled: Labelled, label: str, among: np.ndarray, subject: Subject) -> np.ndarray:
    """Return 1 for each of these examples to which the model gives the label."""
    given = subject.predictions(labelled).labels
    return np.array([label in given[place] for place in among], float)


def label_scores(labelled: Labelled, subject: Subject) -> np.ndarray:
    return subject.predictions(labelled).scores


def ndcg(labelled: Labelled, subject: Subject) -> np.ndarray:
    scores = subject.output.value(subject.scores(labelled)).numpy()
    return search.ndcg(labelled.texts, labelled.labels, scores)


def found_by_name(wanted: Sequence[search.Search], subject: Subject) -> np.ndarray:
    """Return for each search whether the text with the term comes first."""
    readout = subject.readout
    scores = readout.run(search.searches(readout.prompts, wanted, subject.rewrite))
    return search.first_is_best(subject.output.value(scores).view(len(wanted), -1).numpy())


def losses(sentences: Sequence[str], subject: Subject) -> np.ndarray:
    """Return each sentence's loss. A masked model is asked for every seventh token."""
    assert subject.language and subject.predictor
    asked, owners, cloze = [], [], subject.language.prompts.cloze
    for number, sentence in enumerate(sentences):
        with suppress(Unscorable):
            # The sentence's number decides which tokens are masked. A short sentence may have
            # none of those, and then gets the masks of number 0.
            for request in cloze.running(sentence, number) or cloze.running(sentence, 0):
                asked.append(request)
                owners += [number] * len(request.targets)
    predictor = subject.predictor
    targets = np.concatenate([request.targets for request in asked])
    states = predictor.states([request.query for request in asked])
    by_token = -predictor.log_probabilities(states, np.arange(len(targets)), targets)
    return np.bincount(owners, by_token)[np.unique(owners)] * len({*owners}) / len(owners)


def answers(pairs: Pairs, options: Sequence[int], subject: Subject) -> np.ndarray:
    """Return the likeliest of the ``options`` at each blank.

    Without options, return the likeliest token, and then whether it leads clearly.
    """
    language = subject.language
    assert language
    rewritten = [(template, subject.rewrite(term)) for template, term in pairs]
    queries = [prompt.query for prompt in language.prompts.encode(rewritten)]

    def read(batch: Sequence[Query]) -> torch.Tensor:
        logits = language.logits(batch, options)
        if options:
            return torch.tensor(options)[logits[:, options].argmax(1).cpu()]
        values, tokens = logits.topk(2)
        return torch.stack([tokens[:, 0], values[:, 0] - values[:, 1] > _LEAD_OF_A_SURE_ANSWER], 1)

    return language.run(queries, read).numpy()


def known_facts(questions: Sequence[Question], options: list[int], subject: Subject) -> np.ndarray:
    """A fact is known if its answer's first token beats those of all other answers of its kind."""
    given = answers([question[:2] for question in questions], options, subject)
    expected = [question.answer for question in questions]
    return ((given if options else given[:, 0]) == expected).astype(float)
