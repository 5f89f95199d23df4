from conceptatlas.explorer.edit_page import write_edit_page
from conceptatlas.explorer.run import proof_entry
from job import Job


def main(job: Job) -> None:
    tables = job.tables("tokens", "scores", "terms", "groups")
    job.publish(proof_entry(job.wildcards["edit_study"], job.settings["model"], *tables))
    tokens, scores, terms, groups = tables
    write_edit_page(tokens, scores, terms, groups, job.table("texts"), path=job.writes("page"))
