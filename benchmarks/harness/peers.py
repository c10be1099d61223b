"""Installing and running the programs that we are measured against."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tests.services.server import Server, free_port, status_of

CACHE = user_cache_path("sandmarket-benchmarks")
NODE_SOURCE = Path(__file__).parents[1] / "node"
MEILISEARCH_VERSION = "1.5.1"

Ask = Callable[[Any], Any]


def _program(name: str) -> str:
    return shutil.which(name) or sys.exit(f"This benchmark needs {name}, which is not on PATH.")


@cache
def node_project() -> Path:
    """A copy of benchmarks/node with its packages installed."""
    project = shutil.copytree(NODE_SOURCE, CACHE / "node", dirs_exist_ok=True)
    install = [_program("npm"), "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    subprocess.run(install, cwd=project, check=True, stdout=subprocess.DEVNULL)
    return project


def npm_name(package: str) -> str:
    """The package's name and installed version, for the table."""
    manifest = node_project() / "node_modules" / package / "package.json"
    return f"{package} {json.loads(manifest.read_bytes())['version']}"


@contextmanager
def node_peer(script: str, *arguments: str | Path) -> Iterator[Ask]:
    """Run a script of benchmarks/node, and yield a function that gives it one job.

    The reply's `ms` is timed inside Node, so the peer does not pay for the pipe.
    """
    command = [_program("node"), script, *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=node_project(), stdin=pipe, stdout=pipe) as process:

        def ask(job: Any) -> Any:
            assert process.stdin and process.stdout
            process.stdin.write(json.dumps(job).encode() + b"\n")
            process.stdin.flush()
            return json.loads(process.stdout.readline() or sys.exit(f"{script} stopped."))

        yield ask


def conda_program(name: str, version: str) -> Path:
    prefix = CACHE / f"{name}-{version}"
    program = prefix / "bin" / name
    if not program.exists():
        create = [_program("micromamba"), "create", "--yes", "--quiet", "--prefix", str(prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, f"{name}={version}"], check=True, stdout=sys.stderr)
    return program


class Meilisearch(Server):
    name = f"Meilisearch {MEILISEARCH_VERSION}"

    def __init__(self, folder: Path) -> None:
        self.port = free_port()
        address = f"127.0.0.1:{self.port}"
        self.url = f"http://{address}"
        options = ["--http-addr", address, "--no-analytics", "--log-level", "WARN"]
        program = conda_program("meilisearch", MEILISEARCH_VERSION)
        super().__init__([program, *options], folder, env={})

    def is_ready(self) -> bool:
        return status_of(self.port, "/health") == 200


@contextmanager
def meilisearch() -> Iterator[Meilisearch]:
    """An empty Meilisearch on loopback, with its `url`, and its `name` for the table."""
    with tempfile.TemporaryDirectory() as folder, Meilisearch(Path(folder)) as server:
        yield server


def kept_meilisearch(digest: str) -> Meilisearch:
    """One whose data outlasts the run, until a run has other documents, with another digest."""
    folder = CACHE / "meilisearch-data" / f"{MEILISEARCH_VERSION}-{digest}"
    for other in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(other)
    return Meilisearch(folder)
