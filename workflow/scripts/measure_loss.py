from itertools import chain

from conceptatlas.datasets.corpus import corpus_table
from conceptatlas.editing.apply import fitting_patch
from conceptatlas.io.tables import provenance
from conceptatlas.lm.device import hardware
from conceptatlas.lm.model import Model
from conceptatlas.tasks.arms import merging_patch
from conceptatlas.tasks.language_loss import Arm, loss_table
from conceptatlas.tasks.terms import MERGING_ARMS, loss_headline
from job import Job


def main(job: Job) -> None:
    settings, model = job.settings, job.clustered()
    text = corpus_table("text", settings["files"], settings["max_sentences"])
    network = Model(job.model_folder())
    merged = (
        Arm(arm, k, merging_patch(network, model, arm, k, 0))
        for arm in MERGING_ARMS
        for k in model.partitions.ks
    )
    edited = (
        Arm(name, None, fitting_patch(network, patches, "edit", 0))
        for name, patches in zip(settings["edits"], job.tables("patches"), strict=True)
    )
    table = loss_table(network, text["words"].to_pylist(), chain(merged, edited))
    facts = {key: provenance(text)[key] for key in ("data", "notice")}
    chosen = {key: settings[key] for key in ("max_sentences", "edits")}
    job.write(
        loss=model.partitions.with_provenance(table, **facts, settings=chosen, hardware=hardware())
    )
    headline = loss_headline(
        table.to_pylist(), job.reads_all("model")[0].parent.name, facts["notice"]
    )
    job.findings.append(f"{job.wildcards['task_study']}: {headline}")
