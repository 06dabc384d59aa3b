"""What the runner says about the job, read once."""

import json
import os
from collections.abc import Mapping
from typing import Any

from evalgate.action.certificates import write_ca_bundle
from evalgate.action.inputs import text_input
from evalgate.base.errors import FatalError
from evalgate.github.api import Api, select_api_version
from evalgate.github.client import GitHub, field


class ActionJob:
    def __init__(self, environment: Mapping[str, str], scratch: str) -> None:
        self.environment = environment
        self.scratch = scratch
        self.token = text_input(environment, "github-token")
        self.ca_bundle = write_ca_bundle(environment, scratch)
        self.workspace = os.path.realpath(environment.get("GITHUB_WORKSPACE") or ".")
        self.event_name = environment.get("GITHUB_EVENT_NAME", "")
        self._event = _read_event(environment.get("GITHUB_EVENT_PATH"))

        self.repository = environment.get("GITHUB_REPOSITORY", "")
        self.server_url = (environment.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/")
        self.repository_url = f"{self.server_url}/{self.repository}"
        run_id = environment.get("GITHUB_RUN_ID")
        self.run_url = f"{self.repository_url}/actions/runs/{run_id}" if run_id else ""

        api_url = (environment.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/")
        graphql_url = environment.get("GITHUB_GRAPHQL_URL") or f"{api_url.removesuffix('/v3')}/graphql"
        api = Api(self.token, self.ca_bundle, select_api_version(api_url))
        self.github = GitHub(api, api_url, graphql_url, self.repository)

    def event(self, *keys: str) -> Any:
        """A value in the event, or "" if it is not there."""
        return field(self._event, *keys)

    @property
    def is_privileged(self) -> bool:
        """Whether the job can write to the repository even when a stranger's pull request started it."""
        return self.event_name in ("pull_request_target", "workflow_run")


def _read_event(path: str | None) -> object:
    if not path:
        return {}
    with open(path, "rb") as file:
        try:
            return json.load(file)
        except ValueError as error:
            raise FatalError("the event file is not JSON; check GITHUB_EVENT_PATH") from error
