from conceptatlas.embeddings.table import open_embeddings
from conceptatlas.evaluation.category_scores import ranking_findings, ranking_table
from conceptatlas.io.tables import rows_of
from conceptatlas.io.text import write_csv
from job import Job


def main(job: Job) -> None:
    files = zip(job.reads_all("vectors"), job.reads_all("tokens"), strict=True)
    models = {vectors.parent.name: open_embeddings(vectors, tokens) for vectors, tokens in files}
    ranking = ranking_table(models, job.tables("categories"))
    job.write(ranking=ranking)
    write_csv(rows_of(ranking), job.writes("csv"), for_excel=True)
    job.findings.extend(ranking_findings(ranking))
