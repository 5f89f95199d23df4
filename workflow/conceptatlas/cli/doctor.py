"""What works on this machine, for this project's config, and what to do about the rest."""

import importlib.util
import json
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, closing, suppress
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
import psutil
import yaml

from conceptatlas.cli.caches import environment_for, unwritable_cache
from conceptatlas.cli.trial import trials
from conceptatlas.core.errors import ConceptAtlasError
from conceptatlas.core.gpu import gpu_fault, has_cuda_device
from conceptatlas.core.parallel import thread_count
from conceptatlas.datasets.locations import HOW_TO_GET_WORDNET, find_wordnet
from conceptatlas.embeddings.checkpoint import Checkpoint, find_table
from conceptatlas.embeddings.downloads import downloaded
from conceptatlas.embeddings.hub_client import HubClient
from conceptatlas.embeddings.hub_files import locate
from conceptatlas.embeddings.layout import ADAPTER_CONFIG, adapter_config, model_folders
from conceptatlas.embeddings.load import read_source
from conceptatlas.embeddings.sources import HUB_STORE, hub_source, local_gguf, local_path
from conceptatlas.embeddings.tensors import Files, Folder, check_complete
from conceptatlas.embeddings.tokenizer_files import read_tokenizer
from conceptatlas.pipeline.config import Model, Plan
from conceptatlas.pipeline.config_file import has_settings
from conceptatlas.pipeline.sizes import evaluation_cost
from conceptatlas.search.backends import choose_backend
from conceptatlas.search.ranking import unit_rows
from conceptatlas.search.settings import BackendName

_MOST_BYTES_READ = 2**28


class Finding(NamedTuple):
    """A "note" is something missing that the config does not need; a "problem" stops a run."""

    status: Literal["ok", "note", "problem"]
    subject: str
    text: str


def examine(folder: Path, models: list[str], dry_run: list[str]) -> Iterator[Finding]:
    """Check the machine and the config in ``folder``. ``models`` replaces its list, if any.

    ``dry_run`` is the command that plans the same run.
    """
    if not folder.is_dir():
        raise ConceptAtlasError(f"There is no folder {folder}. Check --dir.")
    planned = partial(
        subprocess.run,
        dry_run,
        capture_output=True,
        text=True,
        cwd=Path.cwd(),
        env=environment_for(folder),
    )
    with chdir(folder):
        plan = None
        try:
            plan = _plan(models)
        except ConceptAtlasError as error:
            yield Finding("problem", "config", str(error))
        yield from _machine()
        yield from _backends(plan.config.search.backend if plan else "auto")
        yield from _extras(plan)
        yield from (_model(model) for model in (plan.models.values() if plan else ()))
        for subject, trial in trials(plan) if plan else ():
            try:
                trial()
            except (ConceptAtlasError, OSError) as error:
                yield Finding("problem", subject, str(error))
        if plan and (refusal := planned()).returncode:
            yield Finding(
                "problem", "config", " ".join((refusal.stdout + refusal.stderr).split())[-600:]
            )
        if plan is None and not Path("config.yaml").exists() and not models:
            yield Finding("note", "models", "none is configured. Try 'conceptatlas init'.")


def _plan(models: list[str]) -> Plan | None:
    path = Path("config.yaml")
    values = yaml.safe_load(path.read_bytes()) if has_settings(path) else {}
    if models and isinstance(values, dict):
        values["models"] = models
    return Plan(values, drop_unlisted=bool(models)) if values or path.exists() else None


def _machine() -> Iterator[Finding]:
    memory, free = psutil.virtual_memory().total, shutil.disk_usage(".").free
    yield Finding("ok", "machine", f"{thread_count(None)} cores, {memory / 1e9:.0f} GB of memory")
    if os.access(".", os.W_OK):
        yield Finding("ok", "folder", f"{Path.cwd()} has {free / 1e9:.1f} GB free")
    else:
        yield Finding("problem", "folder", f"{Path.cwd()} is read-only. Choose another --dir.")
    if (cache := unwritable_cache()) is not None:
        text = f"{cache} cannot be written. For plain snakemake, set XDG_CACHE_HOME."
        yield Finding("note", "cache", text)
    if not has_cuda_device():
        text = "no CUDA device. On a cluster, run this inside a job that has one."
        yield Finding("note", "GPU", text)
        return
    import torch

    count = torch.cuda.device_count() if gpu_fault("torch_cuda") is None else 0
    names = [torch.cuda.get_device_name(device) for device in range(count)]
    advice = "torch cannot use it, so models run on the CPU. Install a build of torch that can."
    yield Finding("ok", "GPU", ", ".join(names)) if names else Finding("note", "GPU", advice)


def _backends(configured: BackendName) -> Iterator[Finding]:
    """Try each on a small table, since one that imports can still fail on its device."""
    table = np.random.default_rng(0).standard_normal((512, 64), np.float32)
    unit = unit_rows(table, np.arange(len(table)))
    expected = np.sort(unit @ unit.T)[:, -5:]
    # FAISS and torch each bring an OpenMP library, and on macOS a process with both can crash.
    names = (
        {"cpu", configured} - {"auto"} if sys.platform == "darwin" else get_args(BackendName)[1:]
    )
    for name in names:
        try:
            scores = choose_backend(name)(unit, slice(0, len(unit)), 5, 1)[1]
            if not np.allclose(np.sort(scores), expected, atol=1e-4):
                raise ConceptAtlasError("Its products are wrong. Choose another back end.")
        except (ConceptAtlasError, RuntimeError) as error:
            yield Finding("problem" if name == configured else "note", name, str(error))
        else:
            yield Finding("ok", name, "searches correctly")


def _extras(plan: Plan | None) -> Iterator[Finding]:
    models = list(plan.models.values()) if plan else []
    uses_others = any(model.hierarchy.algorithm != "louvain" for model in models)
    approximates = any(model.search.approximate for model in models)
    for subject, module, extra, is_needed in (
        ("other algorithms", "cdlib", "algorithms", uses_others),
        ("approximate search", "faiss", "cpu", approximates),
    ):
        if importlib.util.find_spec(module):
            yield Finding("ok", subject, f"{module} is installed")
        else:
            advice = f"Install conceptatlas with its '{extra}' extra, or run with --sdm conda."
            yield Finding("problem" if is_needed else "note", subject, advice)
    if wordnet := (plan and plan.wordnet) or find_wordnet("auto"):
        yield Finding("ok", "WordNet", str(wordnet))
    else:
        yield Finding("note", "WordNet", f"not found. {HOW_TO_GET_WORDNET}")
    if conda := shutil.which("conda"):
        yield Finding("ok", "conda", conda)
    else:
        yield Finding("note", "conda", "not on PATH. Only --sdm conda needs it.")
    yield _slurm()


def _slurm() -> Finding:
    if not shutil.which("sbatch"):
        return Finding("note", "SLURM", "sbatch is not on PATH. Only the SLURM profiles need it.")
    command = ["sinfo", "--noheader", "--format", "%P (%c cores, %m MB, %l, GPUs: %G)"]
    try:
        listed = subprocess.run(command, capture_output=True, text=True, timeout=15, check=True)
    except (OSError, subprocess.SubprocessError):
        return Finding("note", "SLURM", "sinfo gets no answer. Try a login node of the cluster.")
    return Finding("ok", "SLURM", "; ".join(listed.stdout.replace("(null)", "none").splitlines()))


def _model(model: Model) -> Finding:
    is_file = model.kind in ("numpy", "vectors")
    if is_file and (size := local_path(model.source.source).stat().st_size) > _MOST_BYTES_READ:
        return Finding("ok", model.name, f"a file of {size / 1e6:,.1f} MB, which a run will check")
    try:
        where, (rows, width) = _table_of(model)
    except (ConceptAtlasError, OSError) as error:
        return Finding("problem", model.name, str(error))
    text = f"{rows:,} x {width:,}, {where}" if rows else f"{where}, of a size that a run will tell"
    if model.restrict_to or not rows:
        return Finding("ok", model.name, text)
    cost = evaluation_cost(rows, width, model, thread_count(None))
    minutes, mem_mb = math.ceil(cost.seconds / 60), cost.memory()
    text += f"; its evaluation needs about {minutes} min and at most {mem_mb / 1e3:.1f} GB"
    if mem_mb * 1e6 > psutil.virtual_memory().total:
        return Finding("note", model.name, f"{text}, too much here. Use a SLURM profile.")
    return Finding("ok", model.name, text)


def _table_of(model: Model) -> tuple[str, tuple[int, ...]]:
    """Say where a table is, and its shape. Of a checkpoint, only headers are read."""
    source = model.source
    if model.kind != "hub" and (base := hub_source(source)):
        return f"an adapter for {base.source}", _table_of(model._replace(kind="hub", source=base))[
            1
        ]
    is_plain = model.kind == "folder" and not (
        local_gguf(source) or adapter_config(local_path(source.source))
    )
    if model.kind != "hub" and not is_plain:
        return "on disk", read_source(source, Path(HUB_STORE)).vectors.shape

    def shape_in(files: Files) -> tuple[int, ...]:
        config = {}
        if "config.json" in files.names:
            with files.open("config.json") as stream, suppress(TypeError, ValueError):
                config = dict(json.loads(stream.read(2**24)))
        table = find_table(Checkpoint(files), config, tensor=source.tensor, side=source.table)
        check_complete(files, table)
        return table.shape

    if model.kind == "folder":
        weights, tokenizer = model_folders(local_path(source.source), source.subfolder)
        if not source.tokens:
            read_tokenizer(tokenizer, source.token_style)
        return "on disk", shape_in(Folder(weights))
    if done := downloaded(source, Path(HUB_STORE)):
        return "downloaded", done.shape
    with closing(HubClient(source.source)) as client:
        files = locate(client, source.revision or "main", source, patient=False)
        return "on the hub", (0, 0) if files.gguf or ADAPTER_CONFIG in files.names else shape_in(
            files
        )
