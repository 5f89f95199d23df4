"""The rules as Snakemake has loaded them, and the environments in which each can run."""

import json
import re
import sys

from projects import copy_checkout, run

LISTING = """
import json
from pathlib import Path
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ResourceSettings

with SnakemakeApi() as api:
    rules = api.workflow(ResourceSettings(cores=2))._workflow.rules
    print(json.dumps({
        rule.name: {
            "files": [*rule.log, rule.benchmark],
            "conda": getattr(rule.conda_env, "__name__", rule.conda_env),
            "resources": [*rule.resources],
            "is_local": rule.name in rule.workflow._localrules,
        }
        for rule in rules if rule.output
    }))
"""
# What the rules choose from that have a function in place of a file.
CHOICES = {
    "model_environment": ["models", "models-gpu"],
    "search_environment": ["communities", "search-cpu", "search-gpu"],
    "algorithm_environment": ["communities", "algorithms"],
    "clustering_environment": ["communities", "search-cpu"],
}


def list_rules(folder):
    return json.loads(run([sys.executable, "-c", LISTING], copy_checkout(folder)).splitlines()[-1])


def environments_of(rule):
    return CHOICES.get(rule["conda"]) or re.findall(r"envs/([\w-]+)", rule["conda"])
