from conceptatlas.auditing.result import Audit
from conceptatlas.explorer.audit_data import audit_data, audit_summary
from conceptatlas.explorer.audit_figures import draw_concepts, draw_terms
from conceptatlas.explorer.data_files import write_data
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.paper_tables import write_both, write_effects
from conceptatlas.io.figures import save_figure
from conceptatlas.io.tables import rows_of
from job import Job


def main(job: Job) -> None:
    audit, name, model = Audit(*job.tables("audit")), job.wildcards["audit"], job.settings["model"]
    data, figures = audit_data(audit, model), job.writes_all("figures")
    write_data(data, job.writes("data"))
    job.write_json("summary", audit_summary(name, audit, model))
    concepts, terms, groups = job.writes_all("tables")[::2]
    write_both(rows_of(audit.summary.drop_columns("unknown")), concepts)
    write_effects(audit.terms, terms)
    write_both(rows_of(audit.groups), groups)
    with figure_style():
        save_figure(draw_concepts(data, name), *figures[:2])
        save_figure(draw_terms(data, name), *figures[2:])
    job.bundle()
