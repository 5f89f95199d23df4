from conceptatlas.evaluation.overview import finding_tables, headlines, in_words
from conceptatlas.evaluation.run import evaluate
from conceptatlas.evaluation.settings import EvaluationSettings
from conceptatlas.evaluation.unmatched import unmatched_rows
from conceptatlas.io.text import write_csv
from job import Job


def main(job: Job) -> None:
    model, categories = job.clustered(), job.tables("categories")
    evaluation = evaluate(
        model,
        EvaluationSettings.parse(job.settings["evaluation"]),
        job.tables("references"),
        categories,
        stability=job.table("stability"),
        seed_agreement=job.table("seed_agreement"),
        confidence=job.table("confidence"),
    )
    job.write(**{name: table for name, table in vars(evaluation).items() if name in job.output})
    findings = evaluation._findings()
    listed = finding_tables(findings, evaluation.seed_agreement)
    for path in job.writes_all("findings"):
        write_csv(listed[path.stem], path, for_excel=True)
    write_csv(unmatched_rows(categories, model), job.writes("unmatched"), for_excel=True)
    for row in headlines(findings)[:3]:
        job.findings.append(f"{job.wildcards['model']}: {in_words(row)}")
