import logging

from conceptatlas.editing.settings import Experiment
from conceptatlas.files import write_whole
from conceptatlas.tables import provenance, read_table, write_table
from conceptatlas.tasks.outcome import find_outcome
from conceptatlas.tasks.stored_runs import answers_by_variant, signed_run, tags_by_variant
from conceptatlas.tasks.verdict_text import verdict_text, verdict_words
from job import Job


def main(job: Job) -> None:
    experiment = Experiment.parse(job.settings["experiment"])
    (items,), (chosen,), sentences, answers, tags = (
        [read_table(path) for path in job.reads_all(name)]
        for name in ("bias_items", "chosen", "sentences", "answers", "tags")
    )
    by_task = {provenance(table)["settings"]["task"]: table for table in sentences}
    outcome = find_outcome(
        experiment, items, answers_by_variant(answers), by_task, tags_by_variant(tags)
    )
    words = verdict_words(experiment, chosen, outcome)
    facts = {"model": provenance(chosen)["model"], "words": words}
    for name in ("scores", "answered", "verdicts"):
        table = signed_run(getattr(outcome, name), [items, *sentences], job.settings, **facts)
        write_table(table, job.writes(name))
    text = verdict_text(experiment, chosen, outcome)
    write_whole(job.writes("text"), text.encode())
    logging.getLogger("conceptatlas").info("%s", text.splitlines()[-1])
