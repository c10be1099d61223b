"""Checks on Node, and on the npm packages that a workflow imports."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from marketplace.core.base.gitignore import ignored_paths
from marketplace.core.base.json_document import as_object
from marketplace.core.base.versions import is_version
from marketplace.core.workflows.ranges import is_range, satisfying
from marketplace.install.workflows import npm
from marketplace.install.workflows.running.programs import output_of
from marketplace.install.workflows.running.workflow import Check, Step, Workflow

_NODE = ">=20"
_NPM_NAME = re.compile(r"(@[a-z0-9][\w.-]*/)?[a-z0-9][\w.-]*", re.I | re.A)
_GET_NODE = "Install the current LTS release of Node.js, from https://nodejs.org."


def wanted(workflow: Workflow) -> dict[str, str]:
    """Only true names and ranges: npm would take others for options, paths or addresses."""
    return {
        name: npm_range if npm_range and is_range(npm_range) else ""
        for name, npm_range in workflow.summary.npm_packages.items()
        if _NPM_NAME.fullmatch(name)
    } | {"tsx": ""}


def check_node(root: Path, workflow: Workflow) -> Check:
    version = (output_of("node", "--version") or "").removeprefix("v")
    if not is_version(version):
        return Check("node", False, "Node is not on your PATH.", _GET_NODE)
    needs = {"Sandcastle": _NODE} | {
        name: str(as_object(npm.installed(root / workflow.folder, name).get("engines")).get("node"))
        for name in wanted(workflow)
    }
    for name, npm_range in needs.items():
        if is_range(npm_range) and not satisfying([version.partition("-")[0]], npm_range):
            return Check("node", False, f"Node is {version}; {name} needs {npm_range}.", _GET_NODE)
    return Check("node", True, f"Node is {version}.")


def check_packages(root: Path, workflow: Workflow) -> Check:
    packages, folder = wanted(workflow), root / workflow.folder
    absent = [name for name in packages if not npm.is_installed(root, folder, name)]
    problems = [f"Not installed: {', '.join(absent)}."] * bool(absent)
    problems += out_of_range(root, workflow)
    if not problems:
        return Check("packages", True, f"Installed: {', '.join(packages)}.")
    manager, specs = npm.package_manager(root), to_add(root, workflow, packages)
    install = Step(manager.add(specs) if specs else manager.install)
    return Check("packages", False, " ".join(problems), steps=(*_ignoring_modules(root), install))


def out_of_range(root: Path, workflow: Workflow) -> Iterator[str]:
    for name, npm_range in wanted(workflow).items():
        if found := npm.outside_range(root, root / workflow.folder, name, npm_range):
            yield f"This project has {name} {found}, and the workflow wants {npm_range}."


def to_add(root: Path, workflow: Workflow, packages: dict[str, str]) -> list[str]:
    """Those that the project lacks or has out of range, as npm names them: `name[@range]`."""
    folder = root / workflow.folder
    return [
        f"{name}@{npm_range}" if npm_range else name
        for name, npm_range in packages.items()
        if not (npm.is_listed(root, name) or npm.installed(folder, name))
        or npm.outside_range(root, folder, name, npm_range)
    ]


def _ignoring_modules(root: Path) -> list[Step]:
    if npm.package_manager(root).runner == "yarn" or ignored_paths(root, ["node_modules/tsx"]):
        return []
    path = root / ".gitignore"
    is_unended = path.is_file() and path.read_bytes()[-1:] not in b"\n"
    lines = [""] * is_unended + ["node_modules/"]
    words = ("printf", r"\nnode_modules/\n") if is_unended else ("echo", "node_modules/")
    return [Step(words, partial(_append, path, lines), redirect=path.name)]


def _append(path: Path, lines: list[str]) -> None:
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
