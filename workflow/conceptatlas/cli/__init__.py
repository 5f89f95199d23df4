"""The ``conceptatlas`` command."""

import json
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import pairwise, takewhile
from pathlib import Path

from conceptatlas.cli.caches import environment_for
from conceptatlas.cli.options import PROFILES, command_parser
from conceptatlas.core.errors import ConceptAtlasError, redacted
from conceptatlas.pipeline.installation import WORKFLOW_ROOT

_CHOOSES_CORES = ("--cores", "-c", "--jobs", "-j", "--profile", "--executor", "-e")
_STUDIES = ("audit", "shortcuts", "edit")  # Each has a module here, imported only when it runs.
_GATES = ("check", *_STUDIES)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = command_parser()
    options, passed_on = parser.parse_known_args(arguments)
    if passed_on and options.command != "run":
        parser.error(f"unrecognized arguments: {' '.join(passed_on)}")
    try:
        if options.command == "init":
            if options.profile:
                _copy_profile(options.dir, options.profile)
            if options.model or not (options.profile and (options.dir / "config.yaml").exists()):
                _init(options.dir, options.model)
            return 0
        if options.command == "doctor":
            return _doctor(options.dir, options.model)
        if options.command == "check":
            return _check(options)
        if options.command in _STUDIES:
            module = import_module(f"{__name__}.{options.command}")
            text, status = getattr(module, f"run_{options.command}")(options)
            _print(text)
            return status
        if options.command == "show":
            _show(options.dir, options.model, options.word, options.members)
            return 0
        if options.command == "annotate":
            _annotate(options.dir, options.port, options.summary)
            return 0
        command = snakemake_command(options.dir, options.model, options.config, passed_on)
        if not (options.snakemake_output or any(word.startswith("--logger") for word in passed_on)):
            command.insert(command.index("--snakefile"), "--logger=conceptatlas")
        _check_config_files(passed_on)
        os.execve(command[0], command, environment_for(options.dir))
    except (ConceptAtlasError, OSError) as error:
        print(f"conceptatlas: error: {redacted(str(error))}", file=sys.stderr)
        return 2 if options.command in _GATES else 1
    except Exception:
        if options.command not in _GATES:
            raise
        traceback.print_exc()
        return 2  # Python's own status would be 1, which says that the model failed


def snakemake_command(
    folder: Path, models: list[str], config: list[str], passed_on: list[str]
) -> list[str]:
    """Return the command that runs the packaged workflow in ``folder``."""
    command = [sys.executable, "-P", "-m", "snakemake"]
    if models:
        config = [*config, f"models={json.dumps(_seen_from(folder, models), ensure_ascii=False)}"]
    # These targets do more when they are named, and no rule can see the command line.
    named = [target for target in ("audit", "compare", "health") if target in passed_on]
    if models or named:
        about = {"targets": named, "replaces_models": bool(models)}
        config = [*config, f"command={json.dumps(about)}"]
    if config:
        command += ["--config", *config]
    if not any(argument.startswith(_CHOOSES_CORES) for argument in passed_on):
        command += ["--cores", "all"]
    passed_on = [
        part
        for word in passed_on
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    passed_on = [
        _profile(folder, argument) if before == "--profile" else argument
        for before, argument in pairwise(["", *passed_on])
    ]
    snakefile = WORKFLOW_ROOT / "Snakefile"
    return [*command, "--snakefile", str(snakefile), "--directory", str(folder), *passed_on]


def _check_config_files(passed_on: list[str]) -> None:
    """Snakemake reads these before the workflow can check them."""
    for place, word in enumerate(passed_on):
        flag, _, attached = word.partition("=")
        if flag in ("--configfile", "--configfiles"):
            from conceptatlas.pipeline.config_file import has_settings

            following = takewhile(lambda later: not later.startswith("-"), passed_on[place + 1 :])
            for path in map(Path, [attached] if attached else following):
                if path.suffix != ".json":
                    has_settings(path)


def _profile(folder: Path, name: str) -> str:
    """Prefer the project's copy, then one that Snakemake finds by that name, then our own."""
    if name not in PROFILES:
        return name
    if (copy := folder / "profiles" / name).is_dir():
        return str(copy.absolute())
    from snakemake.cli import get_profile_dir

    return name if get_profile_dir(name) else str(WORKFLOW_ROOT / "workflow/profiles" / name)


def _copy_profile(folder: Path, name: str) -> None:
    text = (WORKFLOW_ROOT / "workflow/profiles" / name / "config.yaml").read_text("utf-8")
    path = folder / "profiles" / name / "config.yaml"
    _write_new(path, text)
    print(f"Wrote {path}. Set your account and partitions in it, then add '--profile {name}'.")


def _write_new(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise ConceptAtlasError(f"{path} exists already. Edit it, or give another --dir.") from None


def _annotate(folder: Path, port: int, only_summary: bool) -> None:
    from conceptatlas.annotation.server import Server
    from conceptatlas.annotation.summary import summarise

    if only_summary:
        print("\n".join(summarise(folder)))
        return
    with Server(folder, port) as server, suppress(KeyboardInterrupt):
        print(f"Open {server.address}\nEach answer is saved at once. Ctrl+C stops.", flush=True)
        server.serve_forever()


def _check(options: Namespace) -> int:
    from conceptatlas.api.checking import check_vocabulary
    from conceptatlas.datasets.documents import read_documents
    from conceptatlas.embeddings.saved_models import refuse_to_overwrite
    from conceptatlas.health.result import IS_A_LIST_OF_SUSPECTS, write_suspects
    from conceptatlas.io.ownership import refuse_to_lose

    corpora = [Path(path).expanduser() for path in options.corpus]
    # A link is followed, so that it stays a link.
    csv = options.csv and options.csv.expanduser().resolve()
    if csv:
        is_read = csv in (path.resolve() for path in corpora)
        refuse_to_lose(
            [csv], lambda file: IS_A_LIST_OF_SUSPECTS(file) and not is_read, "give --csv a new file"
        )
    if options.repair:
        refuse_to_overwrite(options.repair.expanduser(), Path(options.model), is_repair=True)
    texts = [text for path in corpora for text in read_documents(path)]
    health = check_vocabulary(
        options.model, corpus=texts or None, verify=options.verify, revision=options.revision
    )
    _print("\n".join([*health.findings, *health.provenance["notes"]]))
    # The repair goes first, since the list may be meant for its folder, which must still be free.
    if options.repair:
        _print(f"The repaired model is in {health.repair(options.repair)}.")
    if csv:
        write_suspects(health.tokens, csv)
    is_in_doubt = not health.provenance["knows_uses"] and any(health.tokens["broken"].to_pylist())
    if is_in_doubt and not health.in_use:
        raise ConceptAtlasError(
            "Some tokens are broken, and it is unknown whether they are in use. Check the model's "
            "folder with a tokenizer and a chat template that transformers can run."
        )
    return int(len(health.in_use) > 0)


def _doctor(folder: Path, models: list[str]) -> int:
    from conceptatlas.cli.doctor import examine

    has_problem, dry_run = False, snakemake_command(folder, models, [], ["--dry-run", "--quiet"])
    for status, subject, text in examine(folder, _seen_from(folder, models), dry_run):
        print(redacted(f"{status:<8}{subject}: {text}"), flush=True)
        has_problem |= status == "problem"
    return int(has_problem)


def _init(folder: Path, models: list[str]) -> None:
    text = (WORKFLOW_ROOT / "config.yaml").read_text(encoding="utf-8")
    if models:
        before, _, rest = text.partition("\nmodels:\n")
        quoted = (json.dumps(source, ensure_ascii=False) for source in _seen_from(folder, models))
        entries = "".join(f"  - {source}\n" for source in quoted)
        # The sample experiment and studies are for one of the default models.
        rest, start, experiment = rest.partition("\naudit:\n")
        rest += "".join(f"\n# {line}" for line in (start + experiment).strip().splitlines()) + "\n"
        text = f"{before}\nmodels:\n{entries}{rest[rest.index('  #') :]}"
    path = folder / "config.yaml"
    _write_new(path, text)
    print(f"Wrote {path}. Edit its models, then run 'conceptatlas run' in its folder.")


def _show(folder: Path, model: str, word: str, members: int) -> None:
    from conceptatlas.api.results import open_results
    from conceptatlas.cli.word_path import word_path
    from conceptatlas.embeddings.sources import default_name

    if members < 0:
        raise ConceptAtlasError(f"--members is {members}. Give 0 or more.")
    results = open_results(folder)
    name = model if model in results.models else default_name(model)
    _print("\n".join(word_path(results, name, word, members)))


def _print(text: str) -> None:
    with suppress(BrokenPipeError):  # as in `conceptatlas show ... | head`
        sys.stdout.buffer.write(f"{text}\n".encode(sys.stdout.encoding, "backslashreplace"))
        sys.stdout.flush()


def _seen_from(folder: Path, sources: list[str]) -> list[str]:
    """Keep paths typed in the current folder valid in ``folder``, where the workflow runs."""
    if folder.resolve() == Path.cwd():
        return sources
    return [str(Path(source).absolute()) if Path(source).exists() else source for source in sources]
