"""Lets ``python -m conceptatlas`` stand for the command."""

import sys

from conceptatlas.cli import main

sys.exit(main())
