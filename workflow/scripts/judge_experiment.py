from conceptatlas.debias.outcome import find_outcome
from conceptatlas.debias.stored_runs import answers_by_variant, tags_by_variant, with_run_provenance
from conceptatlas.debias.verdict_text import verdict_text, verdict_words
from conceptatlas.editing.patches import Patches
from conceptatlas.editing.settings import Experiment
from conceptatlas.io.files import write_whole
from conceptatlas.io.tables import provenance
from job import Job


def main(job: Job) -> None:
    experiment = Experiment.parse(job.settings["experiment"])
    items, chosen = job.tables("bias_items", "chosen")
    sentences, answers, tags = map(job.tables, ("sentences", "answers", "tags"))
    by_task = {provenance(table)["settings"]["task"]: table for table in sentences}
    patches = zip(experiment.edits, job.tables("patches"), strict=True)
    apart = {edit: Patches(table).told_apart(job.embeddings().vectors) for edit, table in patches}
    outcome = find_outcome(
        experiment, items, answers_by_variant(answers), by_task, tags_by_variant(tags), apart
    )
    words = verdict_words(experiment, chosen, outcome)
    facts = {"model": provenance(chosen)["model"], "words": words}
    for name in ("scores", "answered", "verdicts"):
        table = with_run_provenance(
            getattr(outcome, name), [items, *sentences], job.settings, **facts
        )
        job.write(**{name: table})
    text = verdict_text(experiment, chosen, outcome)
    write_whole(job.writes("text"), text.encode())
    job.findings.append(f"{experiment.name}: {words['headline'][0]}")
