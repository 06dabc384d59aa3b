"""Jinja templates, which come only from evalgate's own installation."""

from collections.abc import Callable
from functools import cache

from jinja2 import PackageLoader, StrictUndefined, Template
from jinja2.sandbox import SandboxedEnvironment


@cache
def template(name: str, **filters: Callable[..., str]) -> Template:
    environment = SandboxedEnvironment(
        loader=PackageLoader("evalgate.templates", ""),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(name)
