"""`sandmarket inspect` against type-checking the same files, at three sizes. Whole processes.

The middle one is generated, unless WORKFLOW_DIR names a project that has a `.sandcastle/` folder.
That is only copied and read, never run.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness.largest import MODULES, code_files
from benchmarks.harness.report import Row
from benchmarks.harness.timing import compare, timed
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.layout import FOLDER
from tests.services.node import installed_modules

EXAMPLE = Path(__file__).parent.parent / "examples" / "workflows" / "spec-to-pr"
MIDDLE_MODULES = 6  # about 3,500 lines
TSC_OPTIONS = (
    *("--noEmit", "--strict", "--skipLibCheck", "--allowImportingTsExtensions", "--allowJs"),
    *("--module", "nodenext", "--lib", "esnext"),
)
Command = list[str | Path]


def run(seed: int) -> Iterator[Row]:
    yield _row("a small workflow", partial(_copy, EXAMPLE), runs=7, target=3)
    if real := os.environ.get("WORKFLOW_DIR"):
        yield _row("a real workflow", partial(_copy, Path(real)), runs=5, target=2)
    else:
        yield _row("generated helpers", partial(_generate, MIDDLE_MODULES), runs=5, target=2)
    yield _row("1.8 MiB of helpers", partial(_generate, MODULES), runs=3, target=1)


def _copy(project: Path, root: Path) -> None:
    shutil.copytree(project / FOLDER, root / FOLDER, ignore=shutil.ignore_patterns("node_modules"))


def _generate(modules: int, root: Path) -> None:
    for path, text in code_files(modules).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, "utf-8")


def _row(name: str, fill: Callable[[Path], None], runs: int, target: float) -> Row:
    modules = installed_modules()
    version = json.loads((modules / "typescript" / "package.json").read_bytes())["version"]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        fill(root)
        code = sorted(path for path in root.rglob("*") if path.suffix in CODE)
        lines = sum(path.read_bytes().count(b"\n") for path in code)
        (root / "node_modules").symlink_to(modules)
        subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
        inspect: Command = [Path(sys.executable).with_name("sandmarket"), "inspect", "--json"]
        tsc: Command = [modules / ".bin" / "tsc", *TSC_OPTIONS, *code]
        # tsc exits 2 after a whole check that found type errors, such as a missing npm package.
        sides = {
            "ours": timed(partial(_process, inspect, {0})),
            "tsc": timed(partial(_process, tsc, {0, 2})),
        }
        medians = compare(sides, [root] * runs, [root])
    work = f"Inspecting {name}, {lines:,} lines"
    return Row(work, f"tsc {version}", medians["ours"], medians["tsc"], target)


def _process(command: Command, statuses: set[int], root: Path) -> None:
    done = subprocess.run(command, cwd=root, check=False, capture_output=True)
    if done.returncode not in statuses:
        done.check_returncode()
