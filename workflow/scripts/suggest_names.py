from conceptatlas.evaluation.remote_chat import remote_chat
from conceptatlas.evaluation.settings import NamingSettings
from conceptatlas.evaluation.suggestions import suggest_names
from conceptatlas.tables import read_table, write_table
from job import Job


def main(job: Job) -> None:
    settings = NamingSettings.parse(job.settings)
    model = job.settings["model"]
    namer = {"model": model, "url": settings.url}
    if settings.url:
        chat = remote_chat(settings.url, model, settings.api_key_variable)
    else:
        from conceptatlas.evaluation.local_chat import local_chat  # imports torch

        folder = job.model_folder(model)
        chat = local_chat(folder)
        namer["revision"] = folder.name if "download" in job.input else None
    names, tree, tokens = (read_table(job.reads(name)) for name in ("names", "tree", "tokens"))
    progress = job.writes("suggestions").parent / "work" / "suggestions.jsonl"
    table = suggest_names(names, tree, tokens, settings, chat, progress, namer)
    write_table(table, job.writes("suggestions"))
    progress.unlink()
