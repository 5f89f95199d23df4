"""A run loses no file of the user's, and offers no failed edit as ready."""

import json
import shutil

from conceptatlas.io.ownership import MANIFEST
from projects import COMMAND, configure, planned, run, write_models
from samples import contents
from whole import EDIT, set_up

MODEL = "results/edit/tiny/model"


def test_a_first_run_stops_at_someone_elses_results(tmp_path):
    write_models(tmp_path)
    configure(tmp_path, ["c.txt"])
    theirs = ["results/report/index.html", "results/report/assets/style.css"]
    for name in theirs:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("mine")
    output = run([COMMAND, "run"], tmp_path, succeeds=False)
    assert all(name in output for name in theirs)
    assert [*contents(tmp_path / "results").values()] == [b"mine"] * 2


def test_a_rerun_keeps_what_was_added_to_a_saved_model_and_stops_at_a_change(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    model = project / MODEL
    (model / ".git").mkdir()
    for name in (".git/HEAD", "notes.txt"):
        (model / name).write_text("mine")
    # As release 4d902e5 left it: with no manifest and no stamp, but with a receipt.
    written = json.loads((model / MANIFEST).read_text())
    (model / MANIFEST).unlink()
    (project / "results/stamps/save_edit/tiny.json").unlink()
    shutil.rmtree(project / ".snakemake")
    (receipt := project / "results/receipts/save_edit/tiny.json").parent.mkdir(parents=True)
    receipt.write_text(json.dumps({"written": {f"{MODEL}/{key}": written[key] for key in written}}))
    output = run([COMMAND, "run", "edit", "--snakemake-output"], project)
    assert planned(output) == {"save_edit tiny"}
    assert "model: an edit that has not passed its proof (too little evidence)" in output
    assert contents(model).keys() == {*written, MANIFEST, ".git/HEAD", "notes.txt"}

    (model / "README.md").write_text("Licence: MIT")
    assert planned(run([COMMAND, "run", "edit", "-n"], project)) == set()
    set_up(project, edit=EDIT | {"passes": 2})
    before = contents(project / "results")
    assert f"{MODEL}/README.md" in run([COMMAND, "run", "edit"], project, succeeds=False)
    assert contents(project / "results") == before


def test_the_fit_checks_the_evidence_first(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    set_up(project, edit=EDIT | {"baselines": ["leace"], "text": ["No term here."]})
    output = run([COMMAND, "run", "edit"], project, succeeds=False)
    assert "Failed while fitting an edit" in output and "No sentence of 'text' holds" in output
