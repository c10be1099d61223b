"""`sandmarket add` against `shadcn add`: whole processes, the same files, the same site."""

# mypy: allow-untyped-calls

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness.generate import Generator
from benchmarks.harness.peers import CACHE
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare, timed
from marketplace.core.base.files import FileSet
from marketplace.core.workflows.layout import FOLDER, moved_path
from tests.builders import workflow_files, write_folder
from tests.services.environment import new_user_environment
from tests.services.sandmarket import SANDMARKET, Site
from tests.services.sandmarket import run as run_command

SHADCN_VERSION = "4.24.1"
MOVED = f"{FOLDER}/moved"
RUNS = 9
TARGET = 4
RELOCATING_TARGET = 2


def run(seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    shadcn = _shadcn()
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder)) as site:
        scratch = Path(folder)
        for size in (8, 40):
            slug = f"files-{size}"
            prompts = {f".sandcastle/{n}.md": generator.text(300) + "\n" for n in range(size - 1)}
            files = workflow_files({**prompts}, slug=slug)
            site.manage("import_packages", "--author", "acme", write_folder(scratch / slug, files))
            commands = {
                "ours": [SANDMARKET, "add", f"{site.url}/w/acme/{slug}", "--yes"],
                "theirs": [shadcn, "add", f"{site.url}/r/acme/{slug}.json", "--yes"],
            }
            sides = {name: _side(command, files, site) for name, command in commands.items()}
            medians = compare(sides, range(RUNS), warm_up=[0])
            work, peer = f"Add a workflow of {size} files", f"shadcn {SHADCN_VERSION}"
            yield Row(work, peer, medians["ours"], medians["theirs"], TARGET)

            # shadcn cannot relocate, so its side does the same work as above.
            sides["ours"] = _side([*commands["ours"], "--as", "moved"], files, site, MOVED)
            medians = compare(sides, range(RUNS), warm_up=[0])
            work = f"Add and relocate a workflow of {size} files (the peer only adds)"
            yield Row(work, peer, medians["ours"], medians["theirs"], RELOCATING_TARGET)


def _shadcn() -> Path:
    prefix = CACHE / f"shadcn-{SHADCN_VERSION}"
    program = prefix / "node_modules/.bin/shadcn"
    if not program.exists():
        options = ["--prefix", str(prefix), "--ignore-scripts", "--no-audit", "--no-fund"]
        install = ["npm", "install", *options, f"shadcn@{SHADCN_VERSION}"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
    return program


def _side(command: list[object], files: FileSet, site: Site, folder: str = FOLDER) -> Side[int]:
    # REGISTRY_URL keeps any request for shadcn's own registry on this machine.
    quiet = {"DO_NOT_TRACK": "1", "REGISTRY_URL": f"{site.url}/r", "no_proxy": "127.0.0.1"}
    environment = new_user_environment(site.folder / "home") | quiet

    def add(project: Path) -> None:
        result = run_command(command, project, environment)
        assert result.returncode == 0, result.stdout + result.stderr

    def side(_: int) -> float:
        project = Path(tempfile.mkdtemp(dir=site.folder))
        (project / "package.json").write_text(json.dumps({"name": "demo", "type": "module"}))
        milliseconds = timed(add)(project)
        for path in files.keys() - {"workflow.json"}:
            written = (project / moved_path(path, folder)).read_bytes()
            assert written.replace(folder.encode(), FOLDER.encode()) == files[path].content, path
        return milliseconds

    return side
