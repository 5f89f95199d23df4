from conceptatlas.auditing.shortcuts.run import ShortcutSearch
from conceptatlas.auditing.shortcuts.settings import ShortcutOptions
from conceptatlas.lm.model import Description, Model
from job import Job


def main(job: Job) -> None:
    folder = job.model_folder()
    search = ShortcutSearch(Description(folder), ShortcutOptions.parse(job.settings["study"]))
    found = search.run(Model.as_trained(folder), job.model_facts(), job.clustered())
    job.write(**vars(found))
    lines = [found.headline, *map(found.finding, found.suspects.to_pylist()[:2])]
    job.findings.extend(f"{job.wildcards['search']}: {line}" for line in lines)
