"""For ``doctor``: what would stop a run in its first jobs, found with those jobs' own readers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from conceptatlas.datasets.benchmarks import tagged_sentences
from conceptatlas.datasets.categories import category_table
from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.datasets.liwc import read_liwc
from conceptatlas.debias.items import bias_items
from conceptatlas.editing.settings import Experiment
from conceptatlas.embeddings.hub import downloaded
from conceptatlas.embeddings.load import read_download, read_local
from conceptatlas.embeddings.sources import HUB_STORE
from conceptatlas.evaluation.remote_chat import remote_chat
from conceptatlas.evaluation.words import Words
from conceptatlas.pipeline.config import Model, Plan
from conceptatlas.tasks.task_tables import task_table


def trials(plan: Plan) -> Iterator[tuple[str, Callable[[], object]]]:
    """Yield a subject, and a call that fails as its job would. Downloads are left out."""
    debias, naming, layers = plan.debias, plan.config.naming, plan.layers
    for name, entry in plan.categories.items():
        yield name, partial(category_table, entry)
    if naming.url:
        yield "naming", partial(remote_chat, naming.url, str(naming.model), naming.api_key_variable)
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
    texts = (study.text for study in plan.tasks.values())
    for text in chain(*texts, *layers.corpora.values(), *layers.new_texts.values()):
        if not text.file.is_download:
            yield text.file.source, partial(corpus_table, "text", [text.plain()])
    for path in filter(None, (study.liwc for study in layers.studies.values())):
        yield path, partial(read_liwc, Path(path).expanduser())


def _find_words(model: Model, experiment: Experiment) -> None:
    source, store = model.source, Path(HUB_STORE)
    fetched = downloaded(source.source, store, source.revision, source.tensor)
    if fetched or model.kind != "hub":
        contents = read_download(source, store, fetched) if fetched else read_local(source)
        words = Words(
            contents.embeddings(keep_special=model.embeddings.keep_special, restrict_to=None).tokens
        )
        for word in chain(
            *(group.seed_words + group.add + group.leave_out for group in experiment.groups)
        ):
            words.asked_for(word, model.name)
