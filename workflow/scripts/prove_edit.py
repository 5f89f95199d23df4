from conceptatlas.editing.evidence_files import recorded_files
from conceptatlas.editing.proof_text import verdict_page, verdict_sentence
from conceptatlas.editing.run import Editor
from conceptatlas.editing.settings import EditOptions
from conceptatlas.io.files import write_whole
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from conceptatlas.lm.model import Model
from job import Job


def main(job: Job) -> None:
    settings, model = EditOptions.parse(job.settings["study"]), Model.as_trained(job.model_folder())
    evidence, tokens = recorded_files(job.settings["files"]), job.table("tokens")
    editor = Editor(model, job.model_facts(), settings, evidence, tokens)
    editor.take(model)
    proof = editor.prove(dict(zip(settings.methods, job.tables("patches"), strict=True)))
    job.write(tokens=tokens, scores=proof.scores, terms=proof.terms)
    header, *rows = rows_of(tokens)
    listing = ([*row, " ".join(touched)] for *row, touched in rows)
    write_csv([header, *listing], job.writes("listing"), for_excel=True)
    write_whole(job.writes("text"), verdict_page(proof.scores).encode())
    job.findings.append(f"{job.wildcards['edit_study']}: {verdict_sentence(proof.scores)}")
