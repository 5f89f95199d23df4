"""What the tests of the annotation page and of its server share."""

import csv

LAYER = "tiny, layer 1"
OTHER_LIST = "tiny, input communities at k = 4"


def summary_rows(project):
    with (project / "annotations/answers.csv").open(encoding="utf-8-sig") as file:
        return [*csv.DictReader(file)]
