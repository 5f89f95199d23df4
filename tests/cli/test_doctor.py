import re
import shutil

import pytest

from conceptatlas.cli import main, snakemake_command
from conceptatlas.cli.caches import environment_for
from conceptatlas.embeddings.hub import download
from conceptatlas.embeddings.settings import SourceSettings
from conceptatlas.search import torch_backend
from projects import WARM_START, configure, write_models
from samples import CHECKOUT

EXPERIMENT = {"name": "e", "model": "a", "groups": [{"words": "w1", "seed_words": "sharma"}]}


@pytest.fixture
def doctor(tmp_path, capsys, monkeypatch):
    """Return the exit status, and each subject's status and text. No scheduler is on the path."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(WARM_START))
    write_models(tmp_path)

    def examine(*arguments):
        status = main(["doctor", "--dir", str(tmp_path), *arguments])
        lines = re.findall(r"^(ok|note|problem) +(.+?): (.*)", capsys.readouterr().out, re.M)
        return status, {subject: (state, text) for state, subject, text in lines}

    return examine


def test_usable_models_are_described_without_a_download(doctor, hub, tmp_path):
    for repo in ("lab/remote", "lab/fetched"):
        hub.publish(repo, tmp_path / "b")
    download(SourceSettings(source="lab/fetched"), tmp_path / "resources/hub")
    hub.requests.clear()
    configure(tmp_path, ["a", "c.txt", "lab/remote", "lab/fetched"])
    status, found = doctor()
    assert status == 0
    assert [found[name][1].partition(";")[0] for name in ("a", "remote", "fetched")] == [
        f"300 x 16, {where}" for where in ("on disk", "on the hub", "downloaded")
    ]
    assert found["cpu"] == found["torch_cpu"] == ("ok", "searches correctly")
    assert found["SLURM"][0] == "note"
    assert not any("fetched" in request for request in hub.requests)
    assert not list(tmp_path.glob("resources/hub/lab--remote*"))


def test_each_problem_comes_with_its_fix(doctor, hub, tmp_path, monkeypatch):
    monkeypatch.setattr(torch_backend, "gpu_count", lambda: 0)
    hub.publish("lab/gated", tmp_path / "b")
    hub.gated.add("lab/gated")
    (tmp_path / "a/model.safetensors").write_bytes(b"version https://git-lfs")
    configure(tmp_path, ["a", "b", "lab/gated", "lab/typo"], search={"backend": "torch_cuda"})
    status, found = doctor()
    problems = {subject: text for subject, (state, text) in found.items() if state == "problem"}
    fixes = {"a": "git lfs pull", "gated": "HF_TOKEN", "typo": "spelling", "torch_cuda": "'cpu'"}
    assert status == 1
    assert problems.keys() == fixes.keys()
    assert all(fix in problems[subject] for subject, fix in fixes.items())


def test_a_wrong_or_missing_config(doctor, tmp_path):
    status, found = doctor()
    assert (status, found["models"][0]) == (0, "note")
    assert doctor("--model", str(tmp_path / "a"))[1]["a"][0] == "ok"
    configure(tmp_path, ["a"], hierarchy={"sead": 1})
    status, found = doctor()
    assert (status, found["cpu"][0]) == (1, "ok")
    assert "Did you mean 'seed'?" in found["config"][1]


def test_a_profile_is_the_projects_then_the_users_then_the_packaged_one(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home"))

    def chosen():
        return snakemake_command(tmp_path, [], [], ["--profile", "slurm"])[-1]

    assert chosen() == str(CHECKOUT / "workflow/profiles/slurm")
    (tmp_path / "home/snakemake/slurm").mkdir(parents=True)
    (tmp_path / "home/snakemake/slurm/config.yaml").touch()
    assert chosen() == "slurm"
    assert main(["init", "--profile", "slurm", "--dir", str(tmp_path)]) == 0
    assert chosen() == str(tmp_path / "profiles/slurm")
    assert (tmp_path / "config.yaml").is_file()
    assert main(["init", "--profile", "slurm-gpu", "--dir", str(tmp_path)]) == 0
    assert main(["init", "--profile", "slurm", "--dir", str(tmp_path)]) == 1


@pytest.mark.parametrize(
    ("models", "sections", "cause"),
    [
        ([{"source": "{run}", "name": "a"}], {}, "reads the '{'"),
        (["broken.txt"], {}, "line 2"),
        (["a"], {"evaluation": {"categories": ["lone.txt"]}}, "no line with both"),
        (
            ["a"],
            {"naming": {"model": "m", "url": "http://127.0.0.1", "api_key_variable": "UNSET"}},
            "UNSET",
        ),
        (
            ["a"],
            {"debias": {"experiments": [EXPERIMENT], "data": "demo"}},
            "'sharma' is not a single",
        ),
        (["a"], {"layers": {"studies": [{"model": "a", "corpus": "empty.txt"}]}}, "holds no text"),
        ([{"source": "<b>", "name": "a"}], {}, "reads the '<b>'"),
    ],
)
def test_a_config_that_a_run_would_refuse_fails(doctor, tmp_path, models, sections, cause):
    for name in ("{run}", "<b>"):
        shutil.copytree(tmp_path / "a", tmp_path / name)
    (tmp_path / "broken.txt").write_text("the 0.1 0.2\nof 0.3\n")
    (tmp_path / "empty.txt").touch()
    configure(tmp_path, models, **sections)
    status, found = doctor()
    assert status == 1
    assert any(state == "problem" and cause in text for state, text in found.values()), found


def test_a_home_that_cannot_be_written_gets_a_cache_in_the_project(tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").touch()
    assert environment_for(tmp_path)["XDG_CACHE_HOME"] == str(tmp_path / "resources/cache")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert "XDG_CACHE_HOME" not in environment_for(tmp_path)
