from conceptatlas.debias.runner import BiasRunner, with_columns
from conceptatlas.debias.settings import ScoringSettings
from conceptatlas.debias.stored_runs import with_run_provenance
from conceptatlas.debias.tagger import Tagger
from conceptatlas.editing.patches import Patches
from conceptatlas.lm.device import hardware
from conceptatlas.lm.settings import TrainingSettings
from job import Job


def main(job: Job) -> None:
    settings, folder = job.settings, job.model_folder()
    variant, seed = settings["variant"], settings["seed"]
    sentences, items = job.tables("sentences", "bias_items")
    tagger = Tagger(folder, sentences, TrainingSettings.parse(settings["training"]), seed)
    tagger.restore(job.reads("weights"))
    tables = job.tables("patches")
    patch = next((Patches(table).of(variant["arm"], seed) for table in tables), None)
    facts = {"variant": variant, "seed": seed, "hardware": hardware()}

    tags = tagger.predict(set(patch.token_ids.tolist()) if patch else set())
    job.write(tags=with_run_provenance(tags, [sentences], settings, **facts))
    model = BiasRunner(folder, items, ScoringSettings.parse(settings["scoring"]))
    answers = model.answer_tuned(tagger.model, patch, settings["tied_output"])
    answers = with_columns(answers, arm=variant["arm"], seed=seed)
    job.write(answers=with_run_provenance(answers, [items, sentences], settings, **facts))
