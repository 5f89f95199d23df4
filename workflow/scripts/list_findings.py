from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.overview import finding_tables
from conceptatlas.tables import read_table
from conceptatlas.text import write_csv
from job import Job


def main(job: Job) -> None:
    inputs = ("tree", "precision", "names", "stability", "flags")
    findings = Findings(*(read_table(job.reads(name)) for name in inputs))
    tables = finding_tables(findings, read_table(job.reads("agreement")))
    for path in job.writes_all("tables"):
        write_csv(tables[path.stem], path, for_excel=True)
