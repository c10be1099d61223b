"""From nothing installed to a finished `add`: `uvx` against `npx shadcn`, with empty caches."""

# mypy: allow-untyped-calls

import json
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.add import SHADCN_VERSION
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare, timed
from marketplace.site.pages.exports.wheel import FILENAME
from tests.builders import workflow_files, write_folder
from tests.services.sandmarket import Site
from tests.services.sandmarket import run as run_command

RUNS = 3
TARGET = 2


def run(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        package = write_folder(Path(folder, "package"), workflow_files(slug="first"))
        site.manage("import_packages", "--author", "acme", package)
        uvx = [sys.executable, "-m", "uv", "tool", "run", "--from", f"{site.url}/cli/{FILENAME}"]
        npx = ["npx", "--yes", f"shadcn@{SHADCN_VERSION}"]
        sides = {
            "ours": _side([*uvx, "sandmarket", "add", f"{site.url}/w/acme/first", "--yes"], site),
            "theirs": _side([*npx, "add", f"{site.url}/r/acme/first.json", "--yes"], site),
        }
        medians = compare(sides, range(RUNS), warm_up=[0])
        peer = f"npx shadcn {SHADCN_VERSION}"
        yield Row(
            "Fetch the CLI and add a workflow", peer, medians["ours"], medians["theirs"], TARGET
        )


def _side(command: list[str], site: Site) -> Side[int]:
    def add(project: Path) -> None:
        # The caller's environment is kept, since it says how to reach the package registries.
        caches = {name: str(project / "cache") for name in ("UV_CACHE_DIR", "npm_config_cache")}
        quiet = {"DO_NOT_TRACK": "1", "REGISTRY_URL": f"{site.url}/r", "no_proxy": "127.0.0.1"}
        result = run_command(command, project, os.environ | caches | quiet)
        assert result.returncode == 0, result.stdout + result.stderr

    def side(_: int) -> float:
        project = Path(tempfile.mkdtemp(dir=site.folder))
        (project / "package.json").write_text(json.dumps({"name": "demo", "type": "module"}))
        milliseconds = timed(add)(project)
        assert any((project / ".sandcastle").glob("main.*"))
        return milliseconds

    return side
