"""`python -m evalgate`."""

import os
import sys

# Python puts the working directory first, where a pull request's `yaml.py` would be found.
sys.path[:] = [entry for entry in sys.path if entry not in ("", os.getcwd())]

from evalgate.cli import run  # noqa: E402

run()
