from conceptatlas.datasets.benchmarks import bias_items
from conceptatlas.datasets.catalogue import data_file
from conceptatlas.tables import write_table
from job import Job


def main(job: Job) -> None:
    settings = job.settings
    bbq = [data_file("bbq", record) for record in settings["bbq"]]
    crows_pairs = settings["crows_pairs"] and data_file("crows_pairs", settings["crows_pairs"])
    items = bias_items(bbq, crows_pairs, settings["types"], settings["scenes_per_template"])
    write_table(items, job.writes("table"))
    words = sum(len((context or "").split()) for context in items["context"].to_pylist())
    job.write_counts(items=len(items), item_words=words)
