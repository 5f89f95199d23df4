"""Every environment of a run, built for real: ``make test ARGS="-m conda"``."""

import os
import re
import shutil
import venv

import pytest

import whole
from conceptatlas import find_hierarchy, open_results
from projects import configure, copy_checkout, run, write_models
from samples import CHECKOUT
from tiny_models import GROUP

pytestmark = [
    pytest.mark.conda,
    pytest.mark.network,
    pytest.mark.skipif(not shutil.which("conda"), reason="conda is not on PATH"),
]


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
