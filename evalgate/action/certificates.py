"""One list of certificate authorities for git and for the API. The runner gives a container none of its own."""

import os
from collections.abc import Mapping
from pathlib import Path
lazy import ssl

lazy import certifi

from evalgate.action.inputs import text_input
from evalgate.base.errors import FatalError

REMEDY = "put your certificate authority's certificate in the input `ca-certificate`"
_VARIABLES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO")


def write_ca_bundle(environment: Mapping[str, str], scratch: str) -> str | None:
    """The public authorities and the job's own in one file, or None if the job names none."""
    given = text_input(environment, "ca-certificate")
    files = [path for name in _VARIABLES if (path := environment.get(name))]
    if not given and not files:
        return None
    if given:
        _require_pem(given)
    # A variable that is set for the whole job may name a file that only the host has.
    parts = [Path(path).read_bytes() for path in dict.fromkeys([certifi.where(), *files]) if os.path.isfile(path)]
    bundle = Path(scratch, "authorities.pem")
    bundle.write_bytes(b"\n".join([*parts, given.encode(), b""]))
    return str(bundle)


def _require_pem(text: str) -> None:
    try:
        ssl.create_default_context(cadata=text.encode("ascii", "ignore").decode() or " ")
    except ssl.SSLError as error:
        raise FatalError(
            "the input `ca-certificate` is not a certificate; give its whole text, from `-----BEGIN CERTIFICATE-----`"
        ) from error
