"""Verdaccio on loopback with no uplink, and an npm that talks to nothing else."""

import base64
import hashlib
import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchmarks.harness.peers import node_project, npm_name
from marketplace.core.base.archives import pack
from marketplace.core.base.files import File, FileSet
from marketplace.install.client.registry import fetch
from tests.services.server import Server, free_port, status_of

_SETTINGS = {
    "storage": "./storage",
    "auth": {"htpasswd": {"file": "./htpasswd"}},
    "uplinks": {},
    "packages": {"**": {"access": "$all", "publish": "$all"}},
    "web": {"enable": False},
    "log": {"type": "stdout", "level": "error"},
}


class Verdaccio(Server):
    def __init__(self, folder: Path) -> None:
        self.name = npm_name("verdaccio")
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        (folder / "config.yaml").write_text(json.dumps(_SETTINGS))
        program = node_project() / "node_modules/.bin/verdaccio"
        options = ["--config", "config.yaml", "--listen", f"127.0.0.1:{self.port}"]
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "NODE_ENV": "production"}
        super().__init__([program, *options], folder, env)

    def is_ready(self) -> bool:
        return status_of(self.port, "/-/ping") == 200

    def publish(self, manifest: dict[str, Any], files: FileSet) -> None:
        """What `npm publish` sends for this package.json and these files."""
        name, version = manifest["name"], manifest["version"]
        contents = files | {"package.json": File(json.dumps(manifest).encode())}
        archive = pack({f"package/{path}": file for path, file in contents.items()})
        file_name = f"{name.rpartition('/')[2]}-{version}.tgz"
        dist = {
            "tarball": f"{self.url}/{name}/-/{file_name}",
            "shasum": hashlib.sha1(archive).hexdigest(),
            "integrity": f"sha512-{base64.b64encode(hashlib.sha512(archive).digest()).decode()}",
        }
        attachment = {"data": base64.b64encode(archive).decode(), "length": len(archive)}
        document = {
            "name": name,
            "dist-tags": {"latest": version},
            "versions": {version: manifest | {"dist": dist}},
            "_attachments": {file_name: attachment},
        }
        headers = {"Content-Type": "application/json"}
        fetch("PUT", f"{self.url}/{quote(name, '@')}", headers=headers, body=json.dumps(document))

    def npm_environment(self, home: Path) -> dict[str, str]:
        """For an npm with an empty cache in `home`, and no audit, funding or update check."""
        settings = {
            "registry": self.url,
            "cache": str(home / "npm-cache"),
            "globalconfig": str(home / "npmrc"),
            **dict.fromkeys(["audit", "fund", "update_notifier"], "false"),
        }
        configured = {f"npm_config_{key}": value for key, value in settings.items()}
        return {"PATH": os.environ["PATH"], "HOME": str(home), **configured}


@contextmanager
def verdaccio() -> Iterator[Verdaccio]:
    """An empty Verdaccio, with its `url`, and its `name` for the table."""
    with tempfile.TemporaryDirectory() as folder, Verdaccio(Path(folder)) as server:
        yield server
