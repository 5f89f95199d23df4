"""The part that each word of a concept plays in an edit that extends to it."""

import pyarrow as pa

LISTED = "listed"  # by the user
FITTED = "fitted"
HELD_BACK = "held back"  # It is edited, but no fit sees it, so the proof can judge on it.
LEFT_OUT = "left out"  # It lies in the community, but is not edited.


def words_with(members: pa.Table, *roles: str) -> list[str]:
    return [row["word"] for row in members.to_pylist() if row["role"] in roles]
