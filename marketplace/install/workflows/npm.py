"""What a project has from npm, read from its files. npm itself is never run."""

import json
import shlex
from pathlib import Path

from marketplace.core.base.versions import is_version
from marketplace.core.workflows.ranges import satisfying
from marketplace.core.workflows.summary import Json

_INSTALLERS = {
    "pnpm-lock.yaml": "pnpm add --save-dev",
    "yarn.lock": "yarn add --dev",
    "bun.lock": "bun add --dev",
    "bun.lockb": "bun add --dev",
}


def missing(root: Path, packages: dict[str, str]) -> list[str]:
    """Packages that are unlisted or out of range, as npm names them: `name[@range]`."""
    listed = _dependencies(root)
    return [
        f"{name}@{npm_range}" if npm_range else name
        for name, npm_range in packages.items()
        if name not in listed or outside_range(root, name, npm_range)
    ]


def install_commands(root: Path, packages: list[str]) -> list[str]:
    found = (command for name, command in _INSTALLERS.items() if (root / name).exists())
    return [f"{next(found, 'npm install --save-dev')} {shlex.join(packages)}"] if packages else []


def outside_range(root: Path, name: str, npm_range: str) -> str | None:
    """The project's version of a package, where that is not in the range."""
    found = _version(root, name) if npm_range else None
    return found if found and not satisfying([found], npm_range) else None


def is_module(folder: Path) -> bool:
    """Node goes by the nearest package.json."""
    nearest = (up for up in (folder, *folder.parents) if (up / "package.json").is_file())
    return _package_json(next(nearest, folder)).get("type") == "module"


def _version(root: Path, name: str) -> str | None:
    """What is installed, or else the least that package.json asks for."""
    candidates = [
        *(_package_json(up / "node_modules" / name).get("version") for up in (root, *root.parents)),
        str(_dependencies(root).get(name)).lstrip("^~="),
    ]
    return next((found for found in candidates if is_version(str(found))), None)


def _dependencies(root: Path) -> Json:
    sections = map(_package_json(root).get, ("devDependencies", "dependencies"))
    tables = (section for section in sections if isinstance(section, dict))
    return {name: asked for table in tables for name, asked in table.items()}


def _package_json(folder: Path) -> Json:
    path = folder / "package.json"
    try:
        data = json.loads(path.read_bytes()) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
