"""Where the workflow's own files are."""

from pathlib import Path

LIBRARY = Path(__file__).parents[1]
# A wheel carries the workflow inside the package. In a checkout, the package is inside it.
WORKFLOW_ROOT = LIBRARY / "_workflow" if (LIBRARY / "_workflow").is_dir() else LIBRARY.parents[1]
