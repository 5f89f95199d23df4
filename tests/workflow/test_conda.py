"""Every environment of a run, built for real: ``make test ARGS="-m conda"``."""

import os
import re
import shutil
import venv

import pytest

import whole
from conceptatlas import find_hierarchy, open_results
from projects import configure, copy_checkout, run, write_models
from rule_listing import environments_of, list_rules
from samples import CHECKOUT
from tiny_models import GROUP

_FOR_MODELS = ["sentencepiece", "google.protobuf", "peft", "wordfreq", "spylls", "clevercsv"]
IMPORTED_LATE = {
    "models": _FOR_MODELS,
    "models-gpu": _FOR_MODELS,
    "search-cpu": ["faiss"],
    "search-gpu": ["faiss", "torch"],
    "algorithms": ["cdlib", "igraph", "leidenalg"],
}
pytestmark = [
    pytest.mark.conda,
    pytest.mark.network,
    pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on PATH"),
]


@pytest.mark.parametrize("name", sorted(path.stem for path in CHECKOUT.glob("envs/*.yaml")))
def test_an_environment_imports_what_its_rules_import(tmp_path, name):
    """This reaches the GPU's environments too, which no run on a CPU chooses."""
    rules = list_rules(folder := tmp_path / "project")
    modules = [rule for rule in rules if name in environments_of(rules[rule])]
    assert modules
    modules += ["job", *IMPORTED_LATE.get(name, ())]
    prefix = tmp_path / "environment"
    create = ["conda", "env", "create", "--quiet", "--file", f"envs/{name}.yaml", "--prefix"]
    run([*create, prefix], folder, env=os.environ)
    script = (
        f"import sys; sys.path += ['workflow', 'workflow/scripts']; import {', '.join(modules)}"
    )
    run([prefix / "bin/python", "-I", "-c", script], folder, env=os.environ)
    shutil.rmtree(prefix)


def test_no_rule_borrows_a_package_from_the_host(tmp_path, hub):
    """The host has none to lend."""
    venv.create(tmp_path / "host", with_pip=True)
    python = tmp_path / "host/bin/python"
    folder = copy_checkout(tmp_path / "project")
    lock = CHECKOUT / "requirements.lock"
    run([python, "-m", "pip", "install", "--constraint", lock, "snakemake", "pydantic"], folder)
    assert "No module named 'numpy'" in run([python, "-c", "import numpy"], folder, succeeds=False)

    write_models(folder)
    whole.write_sources(folder)
    hub.publish("lab/tiny", folder / "tiny")
    own = {"search": {"approximate": True}, "hierarchy": {"algorithm": "leiden"}}
    experiment = {"name": "first", "model": "tiny", "groups": [GROUP], "seeds": 1}
    configure(
        folder,
        ["a", {"source": "b", **own}, {"source": "lab/tiny", "hierarchy": {"k": [8, 4]}}],
        evaluation={"names": "faker", "places": "countrystatecity", "categories": ["own.csv"]},
        debias={"data": "demo", "experiments": [experiment], "fine_tuning": {"epochs": 1}},
        health={"corpus": "more.conll", "repair": "tiny"},
        compare={"studies": {"before": "a", "after": "b"}},
        audit={"studies": [whole.AUDIT | {"screen": True}]},
        edit={"studies": [whole.EDIT]},
        tasks={"studies": [whole.TASKS]},
        layers={"studies": [whole.STUDY | {"extend": {"text": "demo"}}]},
    )
    targets = ["all", "graphml", "projector"]
    run(
        [python, "-m", "snakemake", *targets, "--cores", "all", "-k", "--sdm", "conda"],
        folder,
        env=os.environ,
    )
    hierarchy = open_results(folder).hierarchy("a")
    assert hierarchy.tree.equals(find_hierarchy(folder / "a", k=[20, 6]).tree)
    pin = re.search(r"pyarrow=(\S+)", (folder / "envs/communities.yaml").read_text())[1]
    assert hierarchy.provenance["packages"]["pyarrow"] == pin
