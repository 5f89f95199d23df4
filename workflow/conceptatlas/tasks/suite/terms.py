"""The names of a task study's arms. An experiment's edit is an arm under its own name."""

UNEDITED_ARM, MIDPOINT, RANDOM_GROUPS = "unedited", "midpoint", "random_groups"
MERGING_ARMS = (MIDPOINT, RANDOM_GROUPS)
