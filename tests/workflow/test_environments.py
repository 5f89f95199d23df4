"""Each rule's conda environment lists what its script imports as it starts."""

import ast
import re
import sys

import pytest
from conceptatlas.fingerprint import LIBRARY

from samples import CHECKOUT

RULES = "".join(path.read_text() for path in sorted((CHECKOUT / "workflow/rules").glob("*.smk")))
PACKAGES = {
    "countrystatecity_countries": "countrystatecity-countries",
    "llvmlite": "numba",
    "matplotlib": "matplotlib-base",
    "safetensors": "transformers",
    "sklearn": "scikit-learn",
    "torch": "pytorch-cpu",
}


def imported(file, seen):
    for node in ast.parse(file.read_bytes()).body:
        names = [alias.name for alias in getattr(node, "names", [])]
        for module in [node.module] if isinstance(node, ast.ImportFrom) else names:
            path = LIBRARY.parent.joinpath(*module.split("."))
            if not module.startswith("conceptatlas"):
                yield module.partition(".")[0]
                continue
            for part in [path / name for name in names] if path.is_dir() else [path]:
                if part not in seen:
                    seen.add(part)
                    yield from imported(part.with_suffix(".py"), seen)


@pytest.mark.parametrize(
    ("rule", "environment"), re.findall(r"^rule (\w+):\n(?: +.*\n)+? +conda:\n +(.*)", RULES, re.M)
)
def test_an_environment_has_its_scripts_imports(rule, environment):
    # A rule that chooses its environment falls back on this one.
    fallback = "models" if environment.startswith("model_") else "communities"
    name = re.search(r"envs/([\w-]+)|$", environment)[1] or fallback
    listed = re.findall(r"- ([\w-]+)=", (CHECKOUT / f"envs/{name}.yaml").read_text())
    modules = set(imported(CHECKOUT / f"workflow/scripts/{rule}.py", set()))
    needed = {PACKAGES.get(at, at) for at in modules - sys.stdlib_module_names - {"job"}}
    assert needed - set(listed) == set()
