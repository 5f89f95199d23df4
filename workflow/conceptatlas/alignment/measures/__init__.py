"""The registry of alignment measures. Each is a module here that has ``per_token(first, second)``.

That takes the two models' `Neighbourhoods`, and scores every shared token from 0 to 1. A measure's
name is its column in the results.
"""

MEASURES = {
    "alignment": "share of neighbours in common",
    "jaccard": "Jaccard index of the neighbours",
}
