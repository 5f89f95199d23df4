"""Where the files are that an edit is judged on. Nothing is opened."""

from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.datasets.catalogue import DataFile, locate
from conceptatlas.datasets.settings import DataSource
from conceptatlas.debias.benchmarks import BENCHMARKS
from conceptatlas.debias.edit_settings import ProofSettings
from conceptatlas.tasks.benchmarks import TASKS
from conceptatlas.tasks.settings import Benchmark

Files = dict[str, list[DataFile]]


def task_of(settings: ProofSettings) -> str | None:
    task = settings.task and Benchmark.parse(settings.task).task
    if task and "glue" not in TASKS[task].hub[0].split("/"):
        raise ConceptAtlasError(
            f"task: {task} is not one of GLUE's. Give one that is, or 'labelled'."
        )
    return task


def proof_files(settings: ProofSettings) -> Files:
    """Return the files of "labelled", of "facts", and of each bias benchmark that is named."""
    task = task_of(settings)
    labelled = settings.labelled or (DataSource(source="real") if task else None)
    wanted = {
        "labelled": ([labelled], TASKS[task].address("dev") if task else None),
        "facts": ([settings.facts], None),
        **{
            name: (getattr(settings.bias, name, ()), own.address)
            for name, own in BENCHMARKS.items()
        },
    }
    found = {
        role: [
            file for given in sources if given and (file := locate(role, given, "edit", address))
        ]
        for role, (sources, address) in wanted.items()
    }
    return {role: files for role, files in found.items() if files}
