from conceptatlas.evaluation.remote_chat import remote_chat
from conceptatlas.evaluation.settings import NamingSettings
from conceptatlas.evaluation.suggestions import suggest_names
from job import Job


def main(job: Job) -> None:
    settings = NamingSettings.parse(job.settings)
    model = job.settings["model"]
    namer = {"model": model, "url": settings.url}
    if settings.url:
        chat = remote_chat(settings.url, model, settings.api_key_variable)
    else:
        from conceptatlas.lm.chat import local_chat  # imports torch

        chat, namer["revision"] = local_chat(job.model_folder()), job.revision()
    names, tree, tokens = job.tables("names", "tree", "tokens")
    progress = job.writes("suggestions").parent / "work" / "suggestions.jsonl"
    table = suggest_names(names, tree, tokens, settings, chat, progress, namer)
    job.write(suggestions=table)
    progress.unlink()
