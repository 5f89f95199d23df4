from conceptatlas.datasets.catalogue import data_file
from conceptatlas.scoring.items import bias_items
from job import Job


def main(job: Job) -> None:
    files = {
        name: [data_file(name, record) for record in records]
        for name, records in job.settings["files"].items()
    }
    options = job.settings["types"], job.settings["scenes_per_template"]
    items = bias_items(files, *options, job.settings.get("stereoset_types", ()))
    job.write(table=items)
    texts = (" ".join([row["context"] or "", *row["answers"]]) for row in items.to_pylist())
    job.write_json(
        "counts", {"items": len(items), "item_words": sum(len(text.split()) for text in texts)}
    )
