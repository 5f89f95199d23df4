from itertools import chain

from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.editing.apply import fitting_patch
from conceptatlas.embeddings.pretrained import family_of, hardware, load, load_language_model
from conceptatlas.evaluation.subject import Subject
from conceptatlas.tables import provenance, read_table, write_table
from conceptatlas.tasks.blanks import Blanks
from conceptatlas.tasks.predictor import Predictor
from conceptatlas.tasks.suite.arms import merging_patch
from conceptatlas.tasks.suite.language_loss import Arm, loss_table
from conceptatlas.tasks.suite.terms import MERGING_ARMS
from job import Job


def main(job: Job) -> None:
    settings, model = job.settings, Subject.open(*job.reads_all("model"))
    text = corpus_table("text", settings["files"], settings["max_sentences"])
    folder = job.model_folder(settings["source"])
    network = load_language_model(folder)
    blanks = Blanks(load("AutoTokenizer", folder), network.config, family_of(folder))
    merged = (
        Arm(arm, k, merging_patch(network, model, arm, k, 0))
        for arm in MERGING_ARMS
        for k in model.partitions.ks
    )
    edited = (
        Arm(name, None, fitting_patch(network, read_table(path), "edit", 0))
        for name, path in zip(settings["edits"], job.reads_all("patches"), strict=True)
    )
    table = loss_table(Predictor(network), blanks, text["words"].to_pylist(), chain(merged, edited))
    facts = {key: provenance(text)[key] for key in ("data", "notice")}
    chosen = {key: settings[key] for key in ("max_sentences", "edits")}
    write_table(
        model.partitions.signed(table, **facts, settings=chosen, hardware=hardware()),
        job.writes("loss"),
    )
