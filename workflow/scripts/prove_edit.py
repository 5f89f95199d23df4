from conceptatlas.editing.evidence_files import recorded_files
from conceptatlas.editing.proof_text import verdict_page
from conceptatlas.editing.run import Editor
from conceptatlas.editing.settings import EditOptions
from conceptatlas.editing.verdict import verdict_sentences
from conceptatlas.io.files import write_whole
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    settings, folder = EditOptions.parse(job.settings["study"]), job.model_folder()
    evidence, tokens = recorded_files(job.settings["files"]), job.table("tokens")
    members = job.table("members")
    editor = Editor(Description(folder), job.model_facts(), settings, evidence, tokens, members)
    editor.take(Model.as_trained(folder, editor.head))
    proof = editor.prove(dict(zip(settings.methods, job.tables("patches"), strict=True)))
    job.write(tokens=tokens, **proof._asdict())
    header, *rows = rows_of(tokens.drop_columns("follows"))
    listing = ([*row, " ".join(touched)] for *row, touched in rows)
    write_csv([header, *listing], job.writes("listing"), for_excel=True)
    write_whole(job.writes("text"), verdict_page(proof.scores).encode())
    gain, *_, advice = verdict_sentences(proof.scores)
    job.findings.append(f"{job.wildcards['edit_study']}: {gain} {advice}")
