"""How the results were made, as a paragraph for a paper."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from conceptatlas.evaluation.confidence import CORE_FROM
from conceptatlas.explorer.layout import NEIGHBOURS, REPULSION

Record = dict[str, Any]


def methods_text(models: dict[str, Record], alignment: Record, edits: dict[str, Record]) -> str:
    """``models`` has each model's summary, and ``alignment`` the provenance of its table."""
    versions = {summary["hierarchy"]["packages"]["conceptatlas"] for summary in models.values()}
    sentences = [
        f"We analysed the input embeddings of {listed(map(_model, models, models.values()))} "
        f"with conceptatlas {listed(sorted(versions))}."
    ]
    for describe in (_hierarchy, _evaluation, _stability):
        sentences += _for_each_way(models, describe)
    if len(models) > 1:
        sentences.append(
            "The alignment of two models is the mean share of a token's k nearest neighbours that "
            f"both have, for k = {listed(alignment['settings']['k'])}, with neighbours searched "
            "exactly among the tokens that the two share."
        )
    sentences += map(_edit, edits, edits.values())
    sentences.append(
        f"Maps are UMAP layouts (a = b = 1, repulsion {REPULSION}, outlying groups drawn in) of "
        f"up to {NEIGHBOURS} neighbours of each token, and played no part in finding communities."
    )
    return " ".join(sentences)


def listed(parts: Iterable[object]) -> str:
    *first, last = map(str, parts)
    return f"{', '.join(first)} and {last}" if first else last


def _for_each_way(models: dict[str, Record], describe: Callable[[Record], str]) -> Iterator[str]:
    """Yield one sentence for all the models that were treated alike."""
    by_sentence = defaultdict(list)
    for name, summary in models.items():
        by_sentence[describe(summary)].append(name)
    for sentence, names in by_sentence.items():
        is_general = len(by_sentence) == 1
        yield (
            sentence[0].upper() + sentence[1:] if is_general else f"For {listed(names)}, {sentence}"
        )


def _model(name: str, summary: Record) -> str:
    facts = summary["hierarchy"]["model"]
    # A local path says nothing to a reader, and may say too much about its owner.
    identity = (
        f"{facts['source']} at revision {facts['revision'][:12]}"
        if facts.get("revision")
        else f"table with SHA-256 {facts['sha256'][:12]}"
    )
    return f"{name} ({identity}; {summary['tokens']:,} tokens of {facts['shape'][1]:,} dimensions)"


def _hierarchy(summary: Record) -> str:
    settings = summary["hierarchy"]["settings"]
    rough = summary["hierarchy"].get("approximate_search")
    options = [f"resolution {settings['resolution']:g}", f"seed {settings['seed']}"]
    if settings["max_levels"]:
        options.append(f"at most {settings['max_levels']} aggregations")
    if settings["consensus_runs"]:
        options.append(f"the consensus of {settings['consensus_runs']} runs")
    search = "exact cosine neighbours"
    if rough:
        search = f"cosine neighbours (approximate at the first level, recall {rough['recall']:.2f})"
    return (
        f"we split the vocabulary into nested communities at k = {listed(settings['k'])}, each "
        f"time weighting a community's {search} as UMAP does and applying the algorithm "
        f"{settings['algorithm'].replace('_', ' ').title()} ({', '.join(options)})."
    )


def _evaluation(summary: Record) -> str:
    settings = summary["evaluation"]["settings"]
    references = [
        f"{name} ({Path(facts['source']).name})" if name != "wordnet" else "WordNet"
        for name, facts in summary["evaluation"]["references"].items()
        if "source" in facts
    ]
    return (
        f"we scored communities against {listed([*references, 'kinds of number'])}, beside base "
        f"rates and {settings['shuffles']} shuffles, with hypergeometric tests at a false "
        f"discovery rate of {settings['alpha']:g}."
    )


def _stability(summary: Record) -> str:
    if not summary["stability_runs"]:
        return "stability over seeds was not measured."
    return (
        "a community's stability is its mean Jaccard index with its best match in the hierarchies "
        f"of {summary['stability_runs']} other seeds, and its core is the members that at least "
        f"{CORE_FROM:.0%} of those keep in it."
    )


def _edit(name: str, data: Record) -> str:
    settings = data["provenance"]["settings"]
    experiment, training = settings["experiment"], settings["training"]
    tasks = [task.split()[0] for task in data["points"][0]["damage"]]
    strengths = listed(f"{strength:g}" for strength in experiment["strengths"])
    spread = f" (spread {experiment['spread']:g})" * ("resample" in experiment["methods"])
    output = {"follow": "followed the edit", "keep": "was kept"}[experiment["tied_output"]]
    text = (
        f"In the experiment {name}, we edited {len(data['tokens']):,} tokens of {data['model']} by "
        f"{listed(experiment['methods'])}{spread} at strength {strengths} "
        f"with {experiment['seeds']} seeds; a tied output layer {output}. We compared the share of "
        "stereotyped answers and the size of the preference on BBQ with no edit, noise of the "
        "same size and the same edit of matched tokens, with intervals from a bootstrap over "
        "templates."
    )
    if training and tasks:
        seeds = settings["tuning_seeds"]
        text += (
            f" Damage was measured with {seeds} seed{'s' * (seeds > 1)}, after tuning on "
            f"{listed(tasks)} for {training['epochs']:g} epochs (batch size "
            f"{training['batch_size']}, learning rate {training['learning_rate']:g})."
        )
    if data["is_demo"]:
        text += " That experiment is a demonstration only, since its items are model-written."
    return text
