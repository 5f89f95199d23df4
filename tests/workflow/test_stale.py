"""After any run that succeeds, the results are those of a fresh run."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from conceptatlas import open_results
from projects import (
    COMMAND,
    configure,
    copy_checkout,
    planned,
    run,
    snakemake,
    stored_tables,
    write_models,
)
from samples import CHECKOUT, TABLE, clustered, words, write_model, write_vectors
from whole import STUDY, set_up

TARGETS = ("communities", "alignment")
SEQUENCES = int(os.environ.get("STALE_SEQUENCES", "1"))


class Study:
    """A project, and the things that people do to one between two runs."""

    def __init__(self, folder, seed):
        self.folder, self.random = folder, random.Random(seed)
        self.hierarchy, self.ks, self.published = {"k": [20, 6]}, [3, 10], True
        write_models(copy_checkout(folder))

    def run(self, folder, *targets):
        configure(folder, ["a", "c.txt"], hierarchy=self.hierarchy, alignment={"k": self.ks})
        if self.published:
            with (folder / "config.yaml").open("a") as config:
                config.write("published_alignment: [{pair: [a, c], scores: {3: 0.5}}]")
        snakemake(folder, *(targets or TARGETS))

    def result(self):
        files = (path for path in self.folder.glob("results/[am]*/**/*.*") if path.is_file())
        return self.random.choice(sorted(path for path in files if "work" not in path.parts))

    def restore_an_older_checkpoint(self):
        """It has the same size and the same date."""
        weights = self.folder / "a/model.safetensors"
        before = weights.stat()
        write_model(self.folder / "a", {TABLE: clustered(300, seed=self.random.randrange(9, 999))})
        os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))

    def restore_older_vectors(self):
        vectors = clustered(300, seed=self.random.randrange(9, 999))
        os.utime(write_vectors(self.folder / "c.txt", words(300), vectors), (1e9, 1e9))

    def lose_snakemakes_records(self):
        shutil.rmtree(self.folder / ".snakemake", ignore_errors=True)

    def change_the_seed_and_run_a_part(self):
        self.hierarchy["seed"] = self.random.randrange(1, 999)
        self.run(self.folder, "results/models/a/hierarchy.parquet")

    def change_the_ks(self):
        self.ks = [k + 1 for k in self.ks]

    def drop_the_published_scores(self):
        self.published = not self.published

    def delete_working_files(self):
        shutil.rmtree(self.folder / "results/models/a/work", ignore_errors=True)

    def delete_a_result(self):
        self.result().unlink()


CHANGES = [name for name in vars(Study) if name[0] != "_" and name not in ("run", "result")]


def everything(folder):
    """Return the tables, the matrices, and the names of all the other results."""
    results = folder / "results"
    files = {path.relative_to(results): path for path in results.glob("[am]*/**/*.*")}
    files = {name: path for name, path in files.items() if "work" not in name.parts}
    matrices = {name: name.suffix == ".npy" and path.read_bytes() for name, path in files.items()}
    return matrices | stored_tables(folder)


@pytest.mark.parametrize("seed", range(SEQUENCES))
@pytest.mark.slow
def test_a_sequence_of_changes_ends_as_a_fresh_run_does(tmp_path, seed):
    study = Study(tmp_path / "project", seed)
    study.run(study.folder)
    order = study.random.sample(CHANGES, len(CHANGES))
    for turn in range(3):
        for change in order[turn::3]:
            getattr(study, change)()
        study.run(study.folder)
        sources = shutil.ignore_patterns("results", ".snakemake")
        fresh = shutil.copytree(study.folder, tmp_path / f"fresh-{turn}", ignore=sources)
        study.run(fresh)
        assert everything(study.folder) == everything(fresh), order[turn::3]


def reasons(folder, *targets):
    output = run([COMMAND, "run", "-n", *targets], folder)
    return {line.split()[0] for line in output.splitlines() if " is out of date: " in line}


def test_a_deleted_result_is_made_again_but_no_working_file(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    (project / "results/debias/first/models/resample-1/NOTES.md").write_text("The user's own.")
    (project / "results/report/assets/logo.svg").write_text("The user's own.")
    for folder in [*project.glob("results/*/*/work")]:
        shutil.move(folder, tmp_path / "-".join(folder.parts[-3:]))
    assert planned(run([COMMAND, "run", "-n"], project)) == set()
    shutil.copytree(whole_study / "results", project / "results", dirs_exist_ok=True)
    for name in ("alignment/matrix_k3.csv", "report/assets/style.css"):
        (project / "results" / name).unlink()
    output = run([COMMAND, "run", "--snakemake-output"], project)
    assert planned(output) == {"collect_alignment", "assemble_report"}
    assert (project / "results/report/assets/logo.svg").is_file()


def test_a_file_that_is_lost_from_a_folder_is_made_again(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    for name in ("layers/tiny/vectors/unedited/layer-1.npy", "edit/tiny/model/model.safetensors"):
        (project / "results" / name).unlink()
    assert reasons(project) == {"extract_layers/tiny/unedited", "save_edit/tiny"}


def test_what_is_switched_off_goes_once_it_would_mislead(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    neurons = project / "results/layers/tiny/neurons.parquet"
    for changed, stays in (({"purity": 0.8}, True), ({"concepts": 6}, False)):
        set_up(project, study=STUDY | {"neurons": []} | changed)
        run([COMMAND, "run", "layers"], project)
        assert neurons.exists() == stays


def test_other_weights_with_the_same_date_rerun_whatever_runs_the_model(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    weights = project / "tiny/model.safetensors"
    before = weights.stat()
    weights.write_bytes(weights.read_bytes()[:-4] + bytes([1, 0, 0, 0]))
    os.utime(weights, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert {"extract_layers/tiny/unedited", "tune_tagger/tiny/unedited~ner~0"} < reasons(project)


@pytest.mark.slow
def test_what_leaves_the_config_leaves_the_report_and_keeps_its_results(whole_study, tmp_path):
    project = shutil.copytree(whole_study, tmp_path / "project")
    config = project / "config.yaml"
    renamed = config.read_text().replace("- search:", "- name: renamed\n  search:")
    config.write_text(renamed.replace("after: other", "after: renamed"))
    run([COMMAND, "run", "report"], project)
    for folder in ("report/data/models", "report/figures/models"):
        assert {path.name for path in (project / "results" / folder).iterdir()} == {
            "tiny",
            "renamed",
        }
    assert open_results(project).models == ["other", "renamed", "tiny"]


def test_a_live_run_keeps_its_lock_and_ctrl_c_prints_no_traceback(tmp_path):
    write_models(tmp_path)
    configure(tmp_path, ["a"])
    options = {"stderr": subprocess.STDOUT, "text": True, "start_new_session": True}
    command = [COMMAND, "run", "communities", "--snakemake-output"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, **options) as first:
        while not (tmp_path / "results/logs/find_neighbours/a.log").exists():
            assert first.poll() is None
            time.sleep(0.01)
        os.killpg(first.pid, signal.SIGSTOP)
        try:
            assert "cannot be locked" in run(command, tmp_path, succeeds=False)
        finally:
            os.killpg(first.pid, signal.SIGINT)
            os.killpg(first.pid, signal.SIGCONT)
        assert "Traceback" not in first.communicate()[0]
    run(command, tmp_path)


def test_touch_keeps_a_releases_results_until_their_source_changes(tmp_path):
    release = "6e41fcd"
    archive = subprocess.run(["git", "archive", release], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout's history lacks {release}")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path, check=True)
    write_models(tmp_path)
    configure(tmp_path, ["a", "c.txt"])
    targets = [f"results/models/{model}/tokens.parquet" for model in "ac"]
    snakemake(tmp_path, *targets)
    stored = {path: (tmp_path / path).read_bytes() for path in targets}
    shutil.rmtree(tmp_path / "workflow")
    configure(copy_checkout(tmp_path), ["a", "c.txt"])
    both = {"read_embeddings a", "read_embeddings c"}
    assert planned(snakemake(tmp_path, *targets, "-n")) == both
    snakemake(tmp_path, *targets, "--touch")
    assert planned(snakemake(tmp_path, *targets)) == set()
    assert {path: (tmp_path / path).read_bytes() for path in targets} == stored
    os.utime(write_vectors(tmp_path / "c.txt", words(300), clustered(300, seed=9)), (1e9, 1e9))
    assert planned(snakemake(tmp_path, *targets)) == {"read_embeddings c"}
