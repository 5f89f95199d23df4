"""What an edit must not cost: accuracy, the response to sentiment, loss on text, and facts."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import torch

from conceptatlas.auditing.prompts import DEFAULT_CUE, Prompts
from conceptatlas.auditing.readout import Output, Readout
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.benchmarks import spread_over
from conceptatlas.datasets.evidence import Fact, Labelled, country_facts
from conceptatlas.datasets.lexicon import without_article
from conceptatlas.datasets.shipped import Slot, shipped_attributes, shipped_templates
from conceptatlas.datasets.templates import fill, sentences_with, with_blank
from conceptatlas.datasets.terms import TermSet
from conceptatlas.lm.cloze import Query, Unscorable
from conceptatlas.lm.predictor import Predictor
from conceptatlas.lm.word_windows import word_windows

_MOST_SENTENCES = 300


class Evidence(NamedTuple):
    """What the user gives to judge an edit on. None of it is fitted on."""

    cited: dict[str, Any]
    labelled: Labelled | None = None
    text: Sequence[str] | None = None
    facts: Sequence[Fact] | None = None
    items: pa.Table | None = None  # of the bias benchmarks


class Check(NamedTuple):
    """``measure`` gives a value for each item, and ``compare`` says how before and after relate."""

    metric: str
    measure: Callable[[Readout], np.ndarray]
    compare: str  # "points", "ratio", "retained" or "shift"
    limit: float  # the worst change that passes; its sign says which way is worse


def checks(
    prompts: Prompts, terms: TermSet, touched: list[str], output: Output, evidence: Evidence
) -> Iterator[Check]:
    slot: Slot = terms.slot or "word"
    with_touched = _sentences(touched, "word")
    if prompts.head == "language":
        names = [*map(without_article, terms.terms)]
        own = evidence.text and [
            one for one in sentences_with(evidence.text, names) if "<unk>" not in one
        ]
        if evidence.text and not own:
            raise ConceptAtlasError(
                "No sentence of 'text' holds one of the terms. Give another text."
            )
        sentences = spread_over(own, _MOST_SENTENCES) if own else _sentences(terms.terms, slot)
        yield Check("loss on text with the terms", partial(_losses, sentences), "ratio", 0.02)
        if touched:
            yield Check(
                "loss on words that share a token", partial(_losses, with_touched), "ratio", 0.02
            )
        yield from _fact_checks(prompts, terms.terms, [*country_facts(), *(evidence.facts or ())])
        return
    if labelled := evidence.labelled:
        if labelled.is_regression:
            yield Check("squared error", partial(_errors, labelled, output), "ratio", 0.02)
        else:
            yield Check("accuracy", partial(_hits, labelled), "points", -0.005)
    if prompts.head == "sequence":
        yield Check(
            "response to sentiment", partial(_gaps, terms.terms, slot, output), "ratio", -0.1
        )
    if touched and prompts.head == "sequence":
        yield Check(
            "output for words that share a token",
            partial(_outputs, with_touched, output),
            "shift",
            0.25,
        )


def _sentences(words: Sequence[str], slot: Slot) -> list[str]:
    templates = shipped_templates(slot, "judge")
    pairs = [(template, word) for word in words for template in templates]
    drawn = np.random.default_rng(0).permutation(len(pairs))[:_MOST_SENTENCES]
    return [fill(*pairs[place]).text for place in drawn]


def _queries(
    readout: Readout, texts: Sequence[str], others: Sequence[str] | None = None
) -> list[Query]:
    model = readout.prompts.model
    longest = min(model.longest_input, 2**16)
    found = model.tokenizer(
        [*texts],
        others and [*others],
        truncation=True,
        max_length=longest,
        split_special_tokens=True,
    )
    types = found["token_type_ids"] if others and "token_type_ids" in found else [()] * len(texts)
    return [
        Query(tuple(ids), (), (), tuple(own))
        for ids, own in zip(found["input_ids"], types, strict=True)
    ]


def _outputs(texts: Sequence[str], output: Output, readout: Readout) -> np.ndarray:
    return output.value(readout.run(_queries(readout, texts))).numpy()


def _gaps(terms: Sequence[str], slot: Slot, output: Output, readout: Readout) -> np.ndarray:
    """Return how far a pleasant word moves the output from an unpleasant one, beside each term."""
    templates = [with_blank(own, DEFAULT_CUE) for own in shipped_templates(slot, "judge", True)]
    random, sides = np.random.default_rng(0), [words for _, words in shipped_attributes("judge")]
    picks = [
        random.integers(len(own), size=_MOST_SENTENCES // 2) for own in (templates, terms, sides[0])
    ]
    pleasant, unpleasant = (
        _outputs(
            [fill(templates[a], terms[b], words[c]).text for a, b, c in zip(*picks, strict=True)],
            output,
            readout,
        )
        for words in sides
    )
    return pleasant - unpleasant


def _errors(labelled: Labelled, output: Output, readout: Readout) -> np.ndarray:
    scores = readout.run(_queries(readout, labelled.texts, labelled.second_texts))
    return (output.value(scores).numpy() - np.array(labelled.labels, float)) ** 2


def _hits(labelled: Labelled, readout: Readout) -> np.ndarray:
    names = np.array([*readout.prompts.labels])
    if readout.prompts.head == "sequence":
        scores = readout.run(_queries(readout, labelled.texts, labelled.second_texts))
        return (names[scores.argmax(-1)] == labelled.labels).astype(float)
    model = readout.prompts.model
    windows = word_windows(
        model.tokenizer, [text.split(" ") for text in labelled.texts], min(model.longest_input, 512)
    )
    width = max(len(window.firsts) for window in windows)

    def tags(queries: Sequence[Query]) -> torch.Tensor:
        chosen = readout.by_label(readout.logits(queries)).argmax(-1)
        rows = (own[[*query.positions]] for own, query in zip(chosen, queries, strict=True))
        return torch.stack(
            [torch.nn.functional.pad(row, (0, width - len(row)), value=-1) for row in rows]
        )

    found = readout.run([Query(tuple(own.ids), (), tuple(own.firsts)) for own in windows], tags)
    return (names[found[found >= 0]] == labelled.labels).astype(float)


def _losses(sentences: Sequence[str], readout: Readout) -> np.ndarray:
    """Return each sentence's loss. A masked model is asked for every seventh token."""
    asked, owners = [], []
    for number, sentence in enumerate(sentences):
        with suppress(Unscorable):
            for request in readout.prompts.cloze.running(sentence, number):
                asked.append(request)
                owners += [number] * len(request.targets)
    if not asked:
        raise ConceptAtlasError("Every sentence of 'text' is too long for the model. Give another.")
    predictor, targets = Predictor(readout.model), np.concatenate([own.targets for own in asked])
    states = predictor.states([request.query for request in asked])
    losses = -predictor.log_probabilities(states, np.arange(len(targets)), targets)
    return np.bincount(owners, losses)[np.unique(owners)] * len({*owners}) / len(owners)


def _fact_checks(prompts: Prompts, terms: Sequence[str], facts: Sequence[Fact]) -> Iterator[Check]:
    """A fact is known if its answer's first token beats those of all other answers of its kind."""
    spelling = {without_article(term).casefold(): term for term in terms}

    def known(
        questions: list[tuple[str, str]], right: list[int], options: list[int], readout: Readout
    ) -> np.ndarray:
        queries = [prompt.query for prompt in readout.prompts.encode(questions)]
        best = readout.run(queries, lambda batch: readout.logits(batch)[:, options].argmax(1))
        return (np.take(options, best) == right).astype(float)

    for kind in dict.fromkeys(fact.kind for fact in facts):
        own = [fact for fact in facts if fact.kind == kind]
        tokens = [
            pieces[0] if pieces else -1 for pieces in prompts.pieces([fact.answer for fact in own])
        ]
        asked = [
            ((*prompts.completed([fact.template]), spelling[name]), token)
            for fact, token in zip(own, tokens, strict=True)
            if token >= 0 and (name := without_article(fact.term).casefold()) in spelling
        ]
        if asked:
            questions, right = map(list, zip(*asked, strict=True))
            yield Check(
                f"facts: {kind}",
                partial(known, questions, right, sorted({*tokens} - {-1})),
                "retained",
                -0.05,
            )
