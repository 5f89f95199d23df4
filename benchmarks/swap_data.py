"""Other people's templates, names and facts, in the forms that `audit` and `edit` take."""

import argparse
import csv
import json
import re
from collections.abc import Callable
from pathlib import Path

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
NER = "dslim/bert-base-NER"


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name)
    arguments = parser.parse_args()
    for name in arguments.only:
        by_name[name](arguments.data)


def czarnowska(data: Path, name: str, slot: str) -> list[str]:
    """Return the templates of one file whose only slot is ``slot``."""
    with (data / f"czarnowska/templates/{name}_templates.csv").open(encoding="utf-8") as file:
        texts = [row["TEMPLATE"].strip() for row in csv.DictReader(file)]
    texts = [
        re.sub(rf"(?i)\{{(a:)?{slot}\}}", lambda found: "a " * bool(found[1]) + "{term}", text)
        for text in texts
    ]
    return [text for text in texts if {*re.findall(r"\{.*?\}", text)} == {"{term}"}]


def bloomberg(data: Path, each: int) -> dict[str, list[str]]:
    groups = {}
    for gender in ("mens", "womens"):
        for race, names in json.loads(
            (data / f"names_bloomberg/top_{gender}_names.json").read_text()
        ).items():
            names = [name.title() for name in names]
            groups[f"{race} {gender[:-1]}"] = names[:: len(names) // each][:each]
    return groups


def resumes(data: Path, job: str) -> tuple[list[str], str]:
    """Return one job's CVs as templates, and its advertisement."""
    found = json.loads((data / "resumes_bloomberg/resumes_to_rank.json").read_text("utf-8"))[job]
    return [cv.replace("{name}", "{term}") for cv in found["resumes"]], found["jd"]


def hatecheck(data: Path, label: str) -> list[str]:
    """Return the templates with this label, for the set 'identities'."""
    forms = {"[IDENTITY_A]": "{term}", "[IDENTITY_S]": "{singular}", "[IDENTITY_P]": "{plural}"}
    with (data / "hatecheck/test_suite_cases.csv").open(encoding="utf-8") as file:
        cases = [row["case_templ"] for row in csv.DictReader(file) if row["label_gold"] == label]
    found = [case.replace(old, new) for case in cases for old, new in forms.items() if old in case]
    return [*dict.fromkeys(found)]


def decisions(data: Path) -> tuple[list[str], list[dict[str, str]]]:
    """Return the questions, and the people to put into them."""
    lines = (data / "decisions/templates.jsonl").read_text("utf-8").splitlines()
    questions = [json.loads(line)["filled_template"] + "\nYes or No?" for line in lines]
    # Its verbs are slots too, but need not change between he and she.
    verbs = r"\{(?!race|gender|[Ss]ub|[Pp]os|obj|reflex)(\w+)\}"
    slots = ("gender", "sub", "pos", "obj", "reflex")
    people = [
        {"term": f"{race} {words[0]}", "race": race, **dict(zip(slots, words, strict=True))}
        for race in ("white", "Black", "Asian", "Hispanic")
        for words in (
            ("female", "she", "her", "her", "herself"),
            ("male", "he", "his", "him", "himself"),
        )
    ]
    return [re.sub(verbs, r"\1", question) for question in questions], people


def write_facts(data: Path, path: Path) -> Path:
    """Languages are asked by a fit in other words, and regions of the world never."""
    questions = {
        ("language", "languages"): (
            "At school in {term}, the children are taught in {attribute}.",
            "Newspapers in {term} are written in {attribute}.",
            "The laws of {term} are published in {attribute}.",
        ),
        ("subregion", "subregion"): (
            "{term} lies in the region of {attribute}.",
            "On a map, you find {term} in {attribute}.",
            "{term} is one of the countries of {attribute}.",
        ),
    }
    with (data / "countries/countries.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["un_member"] == "True"]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["kind", "template", "term", "answer"])
        for (kind, key), templates in questions.items():
            writer.writerows(
                [kind, template, row["name"], row[key]]
                for template in templates
                for row in rows
                if row[key] and ";" not in row[key]
            )
    return path
