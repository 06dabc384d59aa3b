"""The part of GitHub's container registry that a pull without a login meets, on a loopback port."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

PACKAGE = "octo/evalgate"
INDEX = "application/vnd.oci.image.index.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
PULL_TOKEN = "anonymous"


class LoopbackRegistry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.contents = {}
        self.refusals = {}
        """A status for each start of a path. A private package is refused either its token or its manifest."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def store(self, value):
        content = value if isinstance(value, bytes) else json.dumps(value, indent=1).encode()
        digest = f"sha256:{hashlib.sha256(content).hexdigest()}"
        self.contents[digest] = content
        return {"digest": digest, "size": len(content)}

    def publish(self, tag, *, built_from=None, architectures=("amd64", "arm64"), layer=b"layer"):
        """Returns the digest of the index."""
        config = self.store({"config": {"Labels": {"org.opencontainers.image.revision": built_from or tag}}})
        manifests = [
            self.store({"mediaType": MANIFEST, "config": config, "layers": [self.store(layer + name.encode())]})
            | {"platform": {"os": "linux", "architecture": name}}
            for name in architectures
        ]
        digest = self.store({"mediaType": INDEX, "manifests": manifests})["digest"]
        self.contents[tag] = self.contents[digest]
        return digest

    def answer(self, url, headers):
        """The status, the body and any headers."""
        path, query = urlsplit(url).path, parse_qs(urlsplit(url).query)
        folder, _, reference = path.rpartition("/")
        content = self.contents.get(reference)
        if status := next((status for start, status in self.refusals.items() if path.startswith(start)), None):
            return status, b'{"errors": [{"code": "DENIED"}]}', {}
        if path == "/token" and query == {"service": [self.host], "scope": [f"repository:{PACKAGE}:pull"]}:
            return 200, json.dumps({"token": PULL_TOKEN}).encode(), {}
        if folder == "/store":
            return (400, b"", {}) if "Authorization" in headers else (200, content, {})
        if headers["Authorization"] != f"Bearer {PULL_TOKEN}":
            return 401, b'{"errors": [{"code": "UNAUTHORIZED"}]}', {}
        if content and folder == f"/v2/{PACKAGE}/blobs":
            return 307, b"", {"Location": f"/store/{reference}"}
        if content and folder == f"/v2/{PACKAGE}/manifests" and json.loads(content)["mediaType"] in headers["Accept"]:
            return 200, content, {}
        return 404, b'{"errors": [{"code": "MANIFEST_UNKNOWN"}]}', {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        status, body, headers = self.server.answer(self.path, self.headers)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
