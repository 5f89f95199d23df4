from conceptatlas.debias.edit_settings import EditOptions
from conceptatlas.debias.proof import prove
from conceptatlas.debias.proof_text import verdict_page, verdict_sentence
from conceptatlas.debias.term_edit import TermEdit
from conceptatlas.editing.patches import Patches
from conceptatlas.io.files import write_whole
from conceptatlas.lm.model import Model
from conceptatlas.tasks.edit_evidence import recorded_evidence
from job import Job


def main(job: Job) -> None:
    settings, model = EditOptions.parse(job.settings["study"]), Model.as_trained(job.model_folder())
    edit = TermEdit(model, settings, job.table("tokens"))
    evidence = recorded_evidence(job.settings, edit)
    edit.prepare(model)
    patches = dict(zip(settings.methods, map(Patches, job.tables("patches")), strict=True))
    proof = prove(edit, model, patches, settings, evidence, {"model": job.model_facts()})
    job.write(**proof._asdict())
    write_whole(job.writes("text"), verdict_page(proof.scores).encode())
    job.findings.append(f"{job.wildcards['edit_study']}: {verdict_sentence(proof.scores)}")
