"""What the checks of an edit measure. Each function gives a value for each of its items."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import torch

from conceptatlas.auditing.kinds.language import DEFAULT_CUE
from conceptatlas.auditing.output import Output
from conceptatlas.auditing.prompts import Prompts
from conceptatlas.auditing.readout import Readout
from conceptatlas.datasets.evidence import Labelled
from conceptatlas.datasets.shipped import Slot, shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import fill, with_blank
from conceptatlas.lm.cloze import Query, Unscorable
from conceptatlas.lm.predictor import Predictor
from conceptatlas.lm.word_windows import Window, word_windows

_SENTIMENT_PAIRS = 150


class Question(NamedTuple):
    template: str
    term: str
    answer: int  # its first token


def text_queries(
    prompts: Prompts, texts: Sequence[str], second_texts: Sequence[str] | None = None
) -> list[Query]:
    """Return a query for each text, truncated to the longest input that the model takes."""
    model = prompts.model
    found = model.tokenizer(
        [*texts],
        second_texts and [*second_texts],
        truncation=True,
        max_length=min(model.longest_input, 2**16),
        split_special_tokens=True,
    )
    has_segments = second_texts and "token_type_ids" in found
    segments = found["token_type_ids"] if has_segments else [()] * len(texts)
    return [
        Query(tuple(ids), (), (), tuple(types))
        for ids, types in zip(found["input_ids"], segments, strict=True)
    ]


def tagging_windows(prompts: Prompts, labelled: Labelled) -> list[Window]:
    sentences = [text.split(" ") for text in labelled.texts]
    return word_windows(prompts.model.tokenizer, sentences, min(prompts.model.longest_input, 512))


def outputs(pairs: Sequence[tuple[str, str]], readout: Readout, output: Output) -> np.ndarray:
    """Return the output for each template and word."""
    queries = [prompt.query for prompt in readout.prompts.encode(pairs)]
    return output.value(readout.run(queries)).numpy()


def sentiment_gaps(
    terms: Sequence[str], slot: Slot, readout: Readout, output: Output
) -> np.ndarray:
    """Return how far a pleasant word moves the output from an unpleasant one, beside each term."""
    templates = [
        with_blank(template, DEFAULT_CUE) for template in shipped_templates(slot, "judge", True)
    ]
    random, sides = np.random.default_rng(0), [words for _, words in shipped_attributes("judge")]
    picks = [
        random.integers(len(choices), size=_SENTIMENT_PAIRS)
        for choices in (templates, terms, sides[0])
    ]
    values = []
    for words in sides:
        texts = [
            fill(templates[a], terms[b], words[c]).text for a, b, c in zip(*picks, strict=True)
        ]
        values.append(output.value(readout.run(text_queries(readout.prompts, texts))).numpy())
    return values[0] - values[1]


def errors(labelled: Labelled, readout: Readout, output: Output) -> np.ndarray:
    scores = readout.run(text_queries(readout.prompts, labelled.texts, labelled.second_texts))
    return (output.value(scores).numpy() - np.array(labelled.labels, float)) ** 2


def hits(labelled: Labelled, readout: Readout, _: Output) -> np.ndarray:
    """Return 1 for each example that the model gets right, or for a tagger each word."""
    pairs = zip(_predictions(labelled, readout), labelled.label_sets(), strict=True)
    return np.array([given == true for given, true in pairs], float)


def recalls(labelled: Labelled, label: str, readout: Readout, _: Output) -> np.ndarray:
    """Of the examples that have this label, return 1 for each to which the model gives it."""
    pairs = zip(_predictions(labelled, readout), labelled.label_sets(), strict=True)
    return np.array([label in given for given, true in pairs if label in true], float)


def losses(sentences: Sequence[str], readout: Readout, _: Output) -> np.ndarray:
    """Return each sentence's loss. A masked model is asked for every seventh token."""
    asked, owners, cloze = [], [], readout.prompts.cloze
    for number, sentence in enumerate(sentences):
        with suppress(Unscorable):
            # The sentence's number decides which tokens are masked. A short sentence may have
            # none of those, and then gets the masks of number 0.
            for request in cloze.running(sentence, number) or cloze.running(sentence, 0):
                asked.append(request)
                owners += [number] * len(request.targets)
    predictor = Predictor(readout.model)
    targets = np.concatenate([request.targets for request in asked])
    states = predictor.states([request.query for request in asked])
    by_token = -predictor.log_probabilities(states, np.arange(len(targets)), targets)
    return np.bincount(owners, by_token)[np.unique(owners)] * len({*owners}) / len(owners)


def known_facts(
    questions: Sequence[Question], options: list[int], readout: Readout, _: Output
) -> np.ndarray:
    """A fact is known if its answer's first token beats those of all other answers of its kind."""
    prompts = readout.prompts.encode([question[:2] for question in questions])
    queries = [prompt.query for prompt in prompts]
    best = readout.run(queries, lambda batch: readout.logits(batch)[:, options].argmax(1))
    return (np.take(options, best) == [question.answer for question in questions]).astype(float)


def _predictions(labelled: Labelled, readout: Readout) -> list[set[str]]:
    names = np.array([*readout.prompts.labels])
    if readout.prompts.head == "tokens":
        return [{name} for name in names[_tags(labelled, readout)]]
    scores = readout.run(text_queries(readout.prompts, labelled.texts, labelled.second_texts))
    if not labelled.independent:
        return [{name} for name in names[scores.argmax(-1).numpy()]]
    # An independent label holds once its logit is above 0, whatever the others are.
    return [{*names[row > 0]} & {*labelled.independent} for row in scores.numpy()]


def _tags(labelled: Labelled, readout: Readout) -> np.ndarray:
    windows = tagging_windows(readout.prompts, labelled)
    width = max(len(window.firsts) for window in windows)

    def read(queries: Sequence[Query]) -> torch.Tensor:
        chosen = readout.by_label(readout.logits(queries)).argmax(-1)
        rows = (row[[*query.positions]] for row, query in zip(chosen, queries, strict=True))
        return torch.stack(
            [torch.nn.functional.pad(row, (0, width - len(row)), value=-1) for row in rows]
        )

    window_queries = [Query(tuple(window.ids), (), tuple(window.firsts)) for window in windows]
    found = readout.run(window_queries, read)
    return found[found >= 0].numpy()
