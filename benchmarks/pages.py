"""Uncached browse and package pages over HTTP, against an earlier commit of this project.

Both sites import the same packages, and each is one process. Every request names a new host, so
that no response cache has its answer. It needs a checkout that has that commit.
"""

# mypy: allow-untyped-calls

import gzip
import io
import itertools
import json
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks.harness.generate import Generator
from benchmarks.harness.peers import CACHE
from benchmarks.harness.report import Row
from benchmarks.harness.searching import Client
from benchmarks.harness.timing import Side, compare
from marketplace import resources
from marketplace.core.workflows.layout import MANIFEST
from tests.services.postgres import Postgres, running_postgres
from tests.services.sandmarket import SANDMARKET, Site

BASELINE = "30e4110"
PACKAGES, VISITS = 120, 100
BATCH = 30  # packages that one command imports within its time limit
SORTS = ("relevance", "installs", "newest", "updated")

_hosts = (f"{number}.localhost" for number in itertools.count())


def run(seed: int) -> Iterator[Row]:
    baseline = _installed_baseline()
    programs = {"ours": SANDMARKET, "baseline": baseline / ".venv/bin/sandmarket"}
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        packages = list(_copies(baseline / "examples/workflows", Path(folder), Generator(seed)))
        for database, server in (("SQLite", None), ("PostgreSQL", postgres)):
            with ExitStack() as stack:
                sides = {
                    name: _side(stack, Path(folder, database, name), program, server, packages)
                    for name, program in programs.items()
                }
                for page, paths in _paths(packages, random.Random(seed)).items():
                    times = compare(sides, paths[10:], warm_up=paths[:10])
                    work = f"{page}, uncached, on {database}"
                    yield Row(work, f"Sandmarket {BASELINE}", times["ours"], times["baseline"], 2)


def _installed_baseline() -> Path:
    folder = CACHE / f"sandmarket-{BASELINE}"
    if not (folder / ".venv/bin/sandmarket").exists():
        shutil.rmtree(folder, ignore_errors=True)
        archive = subprocess.check_output(["git", "archive", BASELINE], cwd=resources.ROOT)
        with tarfile.open(fileobj=io.BytesIO(archive)) as tree:
            tree.extractall(folder, filter="data")
        uv = [str(Path(sys.executable).with_name("uv")), "--quiet"]
        subprocess.run([*uv, "venv", "--python", sys.executable], cwd=folder, check=True)
        install = [*uv, "pip", "install", "--python", ".venv/bin/python"]
        for what in (["--requirement", "requirements.txt"], ["--no-deps", "--editable", "."]):
            subprocess.run([*install, *what], cwd=folder, check=True)
    return folder


def _copies(examples: Path, folder: Path, generator: Generator) -> Iterator[Path]:
    """The baseline's example workflows, which both sites accept, under generated names."""
    originals = itertools.cycle(sorted(examples.iterdir()))
    for original, package in zip(originals, generator.packages(PACKAGES), strict=False):
        copy = Path(shutil.copytree(original, folder / "packages" / package.slug))
        manifest = json.loads((copy / MANIFEST).read_bytes())
        (copy / MANIFEST).write_text(json.dumps(manifest | package.manifest, indent=2))
        yield copy


def _paths(packages: list[Path], rng: random.Random) -> dict[str, list[str]]:
    """No package's page is asked for twice."""
    choices = ((rng.choice(SORTS), rng.randint(1, 4)) for _ in range(VISITS))
    lists = [f"/browse?fold=no&sort={sort}&page={page}" for sort, page in choices]
    pages = [f"/w/acme/{package.name}" for package in rng.sample(packages, VISITS)]
    return {"A browse page": lists, "A package's page": pages}


def _side(
    stack: ExitStack, folder: Path, program: Path, server: Postgres | None, packages: list[Path]
) -> Side[str]:
    env = {"DATABASE_URL": server.create_database()} if server else {}
    site = stack.enter_context(Site(folder, program=program, **env))
    for start in range(0, len(packages), BATCH):
        site.manage("import_packages", "--author", "acme", *packages[start : start + BATCH])
    client = Client(site.url, {"Accept-Encoding": "gzip"})
    for package in packages:  # so that nothing is left to draw
        version = json.loads((package / MANIFEST).read_bytes())["version"]
        client.call("GET", f"/w/acme/{package.name}/{version}/card.png")
    client.reconnect()

    def visit(path: str) -> float:
        start = time.perf_counter()
        page = client.call("GET", path, host=next(_hosts))
        milliseconds = (time.perf_counter() - start) * 1000
        # A list that is short, say with its near copies folded, would be less work.
        cards = gzip.decompress(page).count(b'class="package-card"')
        assert "/browse" not in path or cards == 24, path
        return milliseconds

    return visit
