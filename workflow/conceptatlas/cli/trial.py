"""For ``doctor``: what would stop a run in its first jobs, found with those jobs' own readers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from conceptatlas.auditing.settings import SwapSettings
from conceptatlas.datasets.benchmarks import tagged_sentences
from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.debias.settings import Experiment
from conceptatlas.editing.evidence_files import Files, on_disk
from conceptatlas.editing.settings import EditOptions
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.load import read_source
from conceptatlas.embeddings.sources import HUB_STORE, hub_source, local_path
from conceptatlas.evaluation.remote_chat import remote_chat
from conceptatlas.evaluation.words import Words
from conceptatlas.pipeline.config import Model, Plan
from conceptatlas.scoring.items import bias_items
from conceptatlas.scoring.task_tables import task_table


def trials(plan: Plan) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield a subject, and a call that fails as its job would. Downloads are left out."""
    debias, naming, layers = plan.debias, plan.config.naming, plan.layers
    for name, entry in plan.categories.items():
        yield name, partial(category_table, entry)
    if naming.url:
        yield "naming", partial(remote_chat, naming.url, str(naming.model), naming.api_key_variable)
    for name, audit in plan.audits.items():
        if audit.swaps:
            yield name, partial(_plan_swaps, plan.models[audit.model], audit)
    for name, edit in plan.edits.items():
        yield name, partial(_plan_edit, plan.models[edit.model], edit, plan.proof_files[name])
    local = {
        name: [file for file in files if not file.is_download]
        for name, files in debias.benchmarks.items()
    }
    yield "debias.bias", partial(bias_items, local, debias.settings.bias.crows_pairs_types)
    if debias.texts and not any(file.is_download for file in debias.texts.values()):
        for tagging in debias.settings.fine_tuning.tasks:
            yield "debias.fine_tuning", partial(tagged_sentences, tagging, debias.texts, {})
    for name, experiment in debias.experiments.items():
        yield name, partial(_find_words, plan.models[experiment.model], experiment)
    for study in plan.tasks.values():
        for task, files in study.splits.items():
            if not any(file.is_download for file in files.values()):
                yield task, partial(task_table, task, files, dict.fromkeys(files))
    for name, model in plan.models.items():
        uses = plan.uses(name)
        if uses and (folder := _described_in(model)) and (folder / "config.json").is_file():
            yield name, partial(_check_uses, folder, uses)
    texts = (study.text for study in plan.tasks.values())
    for text in chain(*texts, *layers.corpora.values(), *layers.new_texts.values()):
        if not text.file.is_download:
            yield text.file.source, partial(corpus_table, "text", [text.plain()])
    for path in filter(None, (study.liwc for study in layers.studies.values())):
        yield path, partial(read_liwc, Path(path).expanduser())


def _check_uses(folder: Path, uses: list[Any]) -> None:
    from conceptatlas.lm.abilities import check_uses

    check_uses(folder, uses)


def _plan_swaps(model: Model, study: SwapSettings) -> None:
    from conceptatlas.auditing.run import Swaps
    from conceptatlas.auditing.swaps import read_materials
    from conceptatlas.lm.model import Description

    materials = read_materials(study)
    if folder := _described_in(model):
        Swaps(Description(folder), study, materials)


def _plan_edit(model: Model, study: EditOptions, files: Files) -> None:
    from conceptatlas.editing.run import Editor
    from conceptatlas.lm.model import Description

    _plan_swaps(model, study)
    if folder := _described_in(model):
        Editor(Description(folder), {}, study, on_disk(files))


def _described_in(model: Model) -> Path | None:
    """Return the folder with the model's config and tokenizer, if they are here already."""
    source, store = model.source, Path(HUB_STORE)
    if model.kind != "hub":
        return (
            None
            if hub_source(source, to_run=True)
            else local_path(source.source) / (source.subfolder or "")
        )
    fetched = downloaded(source, store)
    return store / fetched.folder if fetched and fetched.file else None


def _find_words(model: Model, experiment: Experiment) -> None:
    store, remote = Path(HUB_STORE), hub_source(model.source)
    if remote is None or downloaded(remote, store):
        contents = read_source(model.source, store)
        words = Words(contents.embeddings(keep_special=model.embeddings.keep_special).tokens)
        for word in chain(
            *(group.seed_words + group.add + group.leave_out for group in experiment.groups)
        ):
            words.asked_for(word, model.name)
