from conceptatlas.evaluation.findings import KINDS, Findings
from conceptatlas.evaluation.overview import level_rows, selection_rows
from conceptatlas.tables import read_table
from conceptatlas.text import write_csv
from job import Job


def main(job: Job) -> None:
    inputs = ("tree", "precision", "names", "stability", "flags")
    findings = Findings(*(read_table(job.reads(name)) for name in inputs))
    tables = {kind: findings.table(kind) for kind in KINDS} | {
        "categories": findings.own_categories(),
        "levels": level_rows(findings, read_table(job.reads("agreement"))),
        "selection": selection_rows(findings),
    }
    for path in job.writes_all("tables"):
        write_csv(tables[path.stem], path, for_excel=True)
