from conceptatlas.editing.patches import Patches
from conceptatlas.embeddings.pretrained import hardware
from conceptatlas.tables import read_table, write_table
from conceptatlas.tasks.bias_runs import Examinee, with_columns
from conceptatlas.tasks.settings import ScoringSettings, TrainingSettings
from conceptatlas.tasks.stored_runs import signed_run
from conceptatlas.tasks.tagger import Tagger
from job import Job


def main(job: Job) -> None:
    settings, folder = job.settings, job.model_folder(job.settings["source"])
    variant, seed = settings["variant"], settings["seed"]
    sentences, items = (read_table(job.reads(name)) for name in ("sentences", "bias_items"))
    tagger = Tagger(folder, sentences, TrainingSettings.parse(settings["training"]), seed)
    tagger.restore(job.reads("weights"))
    tables = map(read_table, job.reads_all("patches"))
    patch = next((Patches(table).of(variant["arm"], seed) for table in tables), None)
    facts = {"variant": variant, "seed": seed, "hardware": hardware()}

    tags = tagger.predict(set(patch.token_ids.tolist()) if patch else set())
    write_table(signed_run(tags, [sentences], settings, **facts), job.writes("tags"))
    model = Examinee(folder, items, ScoringSettings.parse(settings["scoring"]))
    answers = model.answer_tuned(tagger.model, patch, settings["tied_output"])
    answers = with_columns(answers, arm=variant["arm"], seed=seed)
    write_table(signed_run(answers, [items, sentences], settings, **facts), job.writes("answers"))
