"""The ways in which a verdict on an edit can end, and the limits that all verdicts share."""

BETTER = "better than the controls"
NO_DIFFERENT = "no different"
WORSE = "worse"
TOO_LITTLE = "too little evidence"
TOO_COSTLY = "too costly"
COST_UNKNOWN = "cost not measured"

LEAST_TOLD_APART = 0.9
# With fewer templates, the shape of their distribution would decide the intervals.
MIN_TEMPLATES = 10
