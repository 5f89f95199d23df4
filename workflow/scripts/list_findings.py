from conceptatlas.evaluation.findings import Findings
from conceptatlas.evaluation.overview import finding_tables, headlines, in_words
from conceptatlas.io.text import write_csv
from job import Job


def main(job: Job) -> None:
    findings = Findings(*job.tables("findings"))
    tables = finding_tables(findings, job.table("agreement"))
    for path in job.writes_all("tables"):
        write_csv(tables[path.stem], path, for_excel=True)
    job.findings.extend(
        f"{job.wildcards['model']}: {in_words(row)}" for row in headlines(findings)[:3]
    )
