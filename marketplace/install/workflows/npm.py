"""What a project has from npm, and which package manager it uses. All is read from its files."""

from dataclasses import dataclass
from pathlib import Path

from marketplace.core.base.json_document import as_object, read_metadata
from marketplace.core.base.versions import is_version
from marketplace.core.workflows.ranges import satisfying
from marketplace.core.workflows.summary import Json

LOCKFILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_PNPM_WORKSPACE = "pnpm-workspace.yaml"
_MARKERS = LOCKFILES | {_PNPM_WORKSPACE: "pnpm", ".yarnrc.yml": "yarn"}
_ADD = {
    "npm": ("install", "--save-dev"),
    "pnpm": ("add", "--save-dev"),
    "yarn": ("add", "--dev"),
    "bun": ("add", "--dev"),
}


@dataclass(frozen=True)
class PackageManager:
    name: str
    options: tuple[str, ...] = ()  # what adding a package needs in this folder
    runner: str = "npx"  # starts an installed tool

    @property
    def install(self) -> tuple[str, ...]:
        return self.name, "install"

    def add(self, packages: list[str]) -> tuple[str, ...]:
        return self.name, *_ADD[self.name], *self.options, *packages


def package_manager(root: Path) -> PackageManager:
    """The nearest `packageManager` field or lockfile decides, up to the workspace's root."""
    folders = project_folders(root)
    package = next((up for up in folders if (up / "package.json").is_file()), None)
    name, version = next(filter(None, map(_manager_in, folders)), ("npm", ""))
    if name == "pnpm" and package and (package / _PNPM_WORKSPACE).is_file():
        return PackageManager(name, ("-w",))
    if name == "yarn" and not version.startswith("1."):
        return PackageManager(name, runner="yarn")  # it may have no node_modules for npx to search
    if name == "yarn" and package and "workspaces" in package_json(package):
        return PackageManager(name, ("-W",))
    strays = (up / each for up in root.parents for each in ("package.json", "node_modules"))
    if name == "npm" and not package and any(path.exists() for path in strays):
        return PackageManager(name, ("--prefix", "."))  # or npm would install outside the project
    return PackageManager(name)


def project_folders(root: Path) -> list[Path]:
    """The folder and its parents, as far as the top of its repository or workspace."""
    folders = [root, *root.parents]
    for count, up in enumerate(folders, start=1):
        is_workspace = (up / _PNPM_WORKSPACE).is_file() or "workspaces" in package_json(up)
        if is_workspace or (up / ".git").exists():
            return folders[:count]
    return [root]


def bin_folders(root: Path) -> list[str]:
    folders = (up / "node_modules" / ".bin" for up in (root, *root.parents))
    return [str(folder) for folder in folders if folder.is_dir()]


def installed(folder: Path, name: str) -> Json:
    """The package.json of the copy that code in this folder would import."""
    copies = (package_json(up / "node_modules" / name) for up in (folder, *folder.parents))
    return next(filter(None, copies), {})


def is_listed(root: Path, name: str) -> bool:
    return name in _dependencies(root)


def is_installed(root: Path, folder: Path, name: str) -> bool:
    """Yarn's Plug'n'Play keeps packages in archives, so there a listed one counts."""
    is_pnp = any((up / ".pnp.cjs").is_file() for up in project_folders(root))
    return bool(installed(folder, name)) or (is_pnp and is_listed(root, name))


def outside_range(root: Path, folder: Path, name: str, npm_range: str) -> str | None:
    """The version that is installed, or else the least that is listed, if it is out of range."""
    versions = (installed(folder, name).get("version"), _dependencies(root).get(name))
    found = next(filter(is_version, (str(each).lstrip("^~=") for each in versions)), None)
    return found if found and npm_range and not satisfying([found], npm_range) else None


def is_module(folder: Path) -> bool:
    """Node goes by the nearest package.json."""
    nearest = (up for up in (folder, *folder.parents) if (up / "package.json").is_file())
    return package_json(next(nearest, folder)).get("type") == "module"


def package_json(folder: Path) -> Json:
    return read_metadata(folder / "package.json")


def _manager_in(folder: Path) -> tuple[str, str] | None:
    """Its name and version. Of the version, only whether it is Yarn 1 matters."""
    name, _, version = str(package_json(folder).get("packageManager")).partition("@")
    if name in _ADD:
        return name, version
    version = "" if (folder / ".yarnrc.yml").exists() else "1."
    return next(((it, version) for file, it in _MARKERS.items() if (folder / file).exists()), None)


def _dependencies(root: Path) -> Json:
    package = package_json(root)
    return as_object(package.get("devDependencies")) | as_object(package.get("dependencies"))
