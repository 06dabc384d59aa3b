"""These tests compare evalgate with outside tools. `make external` installs them and runs the tests."""

import json
import subprocess

import pytest
from sandbox import CLEAN_ENVIRONMENT, PROJECT


@pytest.fixture
def packages():
    return PROJECT / "tools/external/node_modules"


@pytest.fixture
def vally(packages):
    def ask(kind, questions):
        request = json.dumps([{"ask": kind, **question} for question in questions])
        command = ["node", "--no-warnings", packages.parent / "vally_bridge.mjs"]
        return json.loads(
            subprocess.run(
                command, input=request.encode(), env=CLEAN_ENVIRONMENT, stdout=subprocess.PIPE, check=True
            ).stdout
        )

    return ask
