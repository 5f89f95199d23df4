import pyarrow.compute as pc

from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.overview import finding_tables
from conceptatlas.explorer.lettering import figure_style
from conceptatlas.explorer.model_figures import draw_map, draw_number_order, draw_tree
from conceptatlas.explorer.paper_tables import write_both
from conceptatlas.io.figures import save_figure
from conceptatlas.io.tables import rows_of
from job import Job


def main(job: Job) -> None:
    name, model = job.wildcards["model"], job.clustered()
    findings = Findings(*job.tables("findings"))
    order = job.table("number_order")
    tables = finding_tables(findings, job.table("agreement")) | {
        "number_order": rows_of(order.filter(pc.field("group") != "community")),
        "case_variants": rows_of(job.table("case_variants")),
    }
    for path in job.writes_all("tables"):
        if path.suffix == ".csv":
            write_both(tables[path.stem], path)
    with figure_style():
        figures = {
            "tree": draw_tree(findings, name),
            "names": draw_map(model, findings, "names", name),
            "places": draw_map(model, findings, "places", name),
            "number_order": draw_number_order(model, order, name),
        }
        for path in job.writes_all("figures"):
            save_figure(figures[path.stem], path)
    job.bundle()
