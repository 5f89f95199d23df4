from conceptatlas.editing.evidence_files import on_disk, recorded_files
from conceptatlas.editing.run import Editor
from conceptatlas.editing.settings import EditOptions
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = EditOptions.parse(job.hints["study"]), job.model_folder()
    evidence = on_disk(recorded_files(job.hints["files"]))
    members = job.table("members")
    editor = Editor(Description(folder), job.model_facts(), settings, evidence, members=members)
    editor.take(Model.as_trained(folder, editor.head))
    job.write(tokens=editor.tokens, patches=editor.fit(job.wildcards["method"]))
