from conceptatlas.datasets.benchmarks import tagged_sentences
from conceptatlas.datasets.catalogue import data_file
from job import Job


def main(job: Job) -> None:
    records = job.settings["files"]
    files = {
        role: data_file(role, records[role])
        for role in ("train", "test", "wikipedia")
        if role in records
    }
    sentences = tagged_sentences(job.wildcards["task"], files, job.settings["max_sentences"])
    job.write(sentences=sentences)
    counts = {"train_words": 0, "test_words": 0}
    for row in sentences.select(["split", "words"]).to_pylist():
        counts["train_words" if row["split"] == "train" else "test_words"] += len(row["words"])
    job.write_json("counts", counts)
