"""What holds for every rule, asked of the workflow as Snakemake has loaded it."""

import ast
import re
import sys

import pytest

from conceptatlas.pipeline.steps import STEPS
from projects import copy_checkout, planned, snakemake
from rule_listing import environments_of, list_rules
from samples import CHECKOUT

PACKAGES = {
    "countrystatecity_countries": "countrystatecity-countries",
    "llvmlite": "numba",
    "matplotlib": "matplotlib-base",
    "safetensors": "transformers",
    "sklearn": "scikit-learn",
    "torch": "pytorch-cpu",
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    return list_rules(tmp_path_factory.mktemp("rules"))


def test_downloads_alone_stay_on_the_login_node(rules):
    local = {name for name, rule in rules.items() if rule["is_local"]}
    assert local == {name for name in rules if name.startswith("download_")}


def imported(file, seen):
    for node in ast.parse(file.read_bytes()).body:
        names = [alias.name for alias in getattr(node, "names", [])]
        for module in [node.module] if isinstance(node, ast.ImportFrom) else names:
            home = CHECKOUT / (
                "workflow" if module.startswith("conceptatlas") else "workflow/scripts"
            )
            path = home.joinpath(*module.split("."))
            parts = (
                [path / "__init__", *(path / name for name in names)] if path.is_dir() else [path]
            )
            if not (
                files := {file for part in parts if (file := part.with_suffix(".py")).is_file()}
            ):
                yield module.partition(".")[0]
            for part in files - seen:
                seen.add(part)
                yield from imported(part, seen)


def test_every_rule_has_a_script_a_step_a_log_a_benchmark_memory_and_an_environment(rules):
    scripts = {path.stem for path in (CHECKOUT / "workflow/scripts").glob("*_*.py")}
    assert set(rules) == scripts == set(STEPS)
    for name, rule in rules.items():
        assert [re.split("[/.]", path)[1:3] for path in rule["files"]] == [
            ["logs", name],
            ["benchmarks", name],
        ]
        assert rule["conda"] and {"_cores", "mem_mb"} <= set(rule["resources"])


@pytest.mark.parametrize("rule", STEPS)
def test_each_environment_of_a_rule_lists_its_scripts_imports(rules, rule):
    starts = (f"scripts/{rule}.py", "scripts/launch.py")
    modules = {
        module for start in starts for module in imported(CHECKOUT / "workflow" / start, set())
    }
    needed = {PACKAGES.get(module, module) for module in modules - sys.stdlib_module_names}
    needed |= {"sentencepiece", "protobuf"} if "transformers" in needed else set()
    for name in environments_of(rules[rule]):
        listed = re.findall(r"- ([\w-]+)=", (CHECKOUT / f"envs/{name}.yaml").read_text())
        listed += ["pytorch-cpu"] * ("torch" in listed)
        assert needed - set(listed) == set(), name


def test_a_download_that_asks_transformers_about_heads_has_torch(rules):
    for rule in ("download_weights", "download_namer"):
        assert "pytorch" in (CHECKOUT / re.search("envs/.*", rules[rule]["conda"])[0]).read_text()


@pytest.mark.slow
def test_the_stages_can_be_included_in_any_order(tmp_path):
    expected = planned(snakemake(copy_checkout(tmp_path), "-n"))
    lines = (tmp_path / "workflow/Snakefile").read_text().splitlines()
    stages = [number for number, line in enumerate(lines) if line.startswith("include:")][4:]
    lines[stages[0] : stages[-1] + 1] = reversed(lines[stages[0] : stages[-1] + 1])
    (tmp_path / "workflow/Snakefile").write_text("\n".join(lines))
    assert planned(snakemake(tmp_path, "-n")) == expected
    assert len(stages) > 5 and len(expected) > 50
