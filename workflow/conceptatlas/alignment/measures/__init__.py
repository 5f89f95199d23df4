"""The registry of alignment measures. Each is a module here, and its name is its column.

One has ``per_token(first, second)``, which takes the two models' `Neighbourhoods` and scores every
shared token from 0 to 1. One of `WHOLE_TABLE` has ``overall(first, second, groups)`` instead, which
gives the score of all tokens, and then of all but each group of them.
"""

WHOLE_TABLE = {"cka", "procrustes", "rsa"}
MEASURES = {
    "alignment": "share of neighbours in common",
    "jaccard": "Jaccard index of the neighbours",
    "cka": "linear centred kernel alignment",
    "procrustes": "similarity after the best rotation",
    "rsa": "rank correlation of the cosines",
}
