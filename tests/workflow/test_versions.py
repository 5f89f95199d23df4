"""A step's results on fixed input may change only together with its version.

After raising one in pipeline/steps.py, record its results anew:
``RECORD_VERSIONS=1 make test ARGS=tests/workflow/test_versions.py``.
"""

import hashlib
import json
import os
import re
import shutil
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from matplotlib.image import imread
from safetensors.numpy import load_file

from conceptatlas.annotation.session import Session
from conceptatlas.io.ownership import manifest_of
from conceptatlas.io.tables import read_table, with_provenance, write_table
from conceptatlas.pipeline.steps import STEPS
from projects import COMMAND, configure, run
from tiny_models import demo
from whole import STUDY, set_up

RECORD = Path(__file__).parents[1] / "fixtures/versions.json"
# They pass on what lies outside: a download, a package's data or another model's words.
UNCHECKED = {"suggest_names", "read_reference"}
UNCHECKED |= {step for step in STEPS if step.startswith("download_")}
# Rounding differs between processors. The map's descent magnifies it beyond any tolerance.
TOLERANCE, CHAOTIC = 2e-3, ("map.parquet", "model.js")
DECIMAL = re.compile(r"-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]\d+")
# Hashes, versions and base64, but not the digits of a decimal.
NOT_RESULTS = re.compile(r"(?<![\d.])[0-9a-f]{12,}|\d+\.\d+\.\d+[\w+]*|[\w+/]{60,}=*")
NOT_READ = re.compile(
    r".*(\.pdf|summary\.json|index\.js|/assets/.*|/data/files/.*|\.html|(resample-1|model)/.*\.json)"
)


def parts(path):
    """Yield a file's exact text, and arrays of its inexact numbers."""
    match path.suffix:
        case ".npy" | ".npz" | ".safetensors":
            loaded = load_file(path) if path.suffix == ".safetensors" else np.load(path)
            arrays = [loaded] if path.suffix == ".npy" else [loaded[key] for key in sorted(loaded)]
            for array in arrays:
                is_inexact = array.dtype.kind == "f"
                yield np.nan_to_num(array, posinf=0) if is_inexact else str(array.tolist())
        case ".png":
            yield 1 - imread(path)[..., :3].mean(axis=(1, 2))
        case _:
            is_table = path.suffix == ".parquet"
            text = str(read_table(path).to_pydict()) if is_table else path.read_text("utf-8")
            text = NOT_RESULTS.sub("", text)
            yield DECIMAL.sub("#", text) if is_table else re.sub(r"[-+\d.e]*\d", "#", text)
            yield np.array([*map(float, DECIMAL.findall(text))]) * (path.name not in CHAOTIC)


def fingerprint(folder, files):
    exact, sums = hashlib.sha256(), np.zeros(2)
    for part in (
        part
        for file in sorted(files)
        if not NOT_READ.fullmatch(file)
        for part in parts(folder / file)
    ):
        if isinstance(part, str):
            exact.update(part.encode())
        else:
            sizes = np.log1p(np.abs(part.astype(float).ravel()))
            sums += sizes.sum(), sizes @ np.cos(np.arange(len(sizes))) ** 2
    return {"exact": exact.hexdigest()[:16], "sums": [float(f"{total:.6g}") for total in sums]}


def learnt(model, project):
    """The whole project's model knows too few of the attribute words for this step."""
    project.mkdir()
    experiment = {"name": "e", "model": "m", "groups": {"terms": "countries"}, "passes": 3}
    experiment |= {"methods": "equalise", "mixed_precision": False}
    configure(project, [{"source": str(model), "name": "m"}], debias={"experiments": experiment})
    run([COMMAND, "run", patches := "results/debias/e/patches/equalise-1.parquet"], project)
    return {"version": STEPS["learn_patches"].version, **fingerprint(project, [patches])}


def by_step(project):
    written = defaultdict(list)
    for stamp in project.glob("results/stamps/**/*.json"):
        step = stamp.relative_to(project).parts[2].removesuffix(".json")
        for output in json.loads(stamp.read_text())["outputs"]:
            # One output stands for a whole folder, whose manifest has the other files.
            beside = manifest_of((project / output).parent)
            files = beside if project / output in beside else [project / output]
            written[step] += [str(file.relative_to(project)) for file in files]
    return {
        step: {"version": STEPS[step].version, **fingerprint(project, files)}
        for step, files in sorted(written.items())
    }


@pytest.fixture(scope="module")
def found(whole_study, shortcut_study, audited, tmp_path_factory):
    project = shutil.copytree(whole_study, tmp_path_factory.mktemp("versions") / "project")
    session, layer = Session(project), "tiny, layer 1"
    about = {"subject": session.collection(layer, "x")["concepts"][0]["key"], "question": "labels"}
    session.save(layer, about | {"id": "0" * 8, "time": 1, "annotator": "x", "value": ["thing"]})
    shutil.copy(demo("text").path, project / "new.conll")
    set_up(project, study=STUDY | {"extend": {"text": "new.conll", "confidence": 0.8}})
    published = "published_alignment=[{pair: [other, tiny], scores: {3: 0.5}}]"
    run([COMMAND, "run", "layers", "alignment", "--config", published], project)
    found = by_step(project)
    found |= {step: facts for step, facts in by_step(shortcut_study).items() if step not in found}
    found["learn_patches"] = learnt(audited("masked"), project.with_name("learnt"))
    if os.environ.get("RECORD_VERSIONS"):
        RECORD.write_text(
            "{\n" + ",\n".join(json.dumps({step: found[step]})[1:-1] for step in found) + "\n}\n"
        )
    return found


def test_a_change_in_a_tables_decimals_is_seen(tmp_path):
    for name, third in (("a.parquet", 1 / 3), ("b.parquet", 1.01 / 3)):
        write_table(with_provenance(pa.table({"value": [third]})), tmp_path / name)
    first, second = (fingerprint(tmp_path, [name])["sums"] for name in ("a.parquet", "b.parquet"))
    assert first != pytest.approx(second, rel=TOLERANCE)


@pytest.mark.parametrize("step", [step for step in STEPS if step not in UNCHECKED])
def test_a_steps_results_change_only_with_its_version(found, step):
    recorded = json.loads(RECORD.read_text())[step]
    assert found[step]["version"] == recorded["version"], "record its results anew"
    assert found[step] == recorded | {"sums": pytest.approx(recorded["sums"], rel=TOLERANCE)}, (
        "If this is the first step to fail, raise its version. Then record the results anew."
    )
