"""This site's own code as a wheel, since Sandmarket is on no package index.

The wheel requires only the command line's libraries. The site's become its `site` extra.
"""

import re
import tempfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

from marketplace import resources

_DISTRIBUTION = distribution("sandmarket")
_NAME = f"sandmarket-{_DISTRIBUTION.version}"
FILENAME = f"{_NAME}-py3-none-any.whl"

# All that core/, install/ and cli/ import, drawing aside. Each has wheels for every platform.
CLI_LIBRARIES = {
    *("dulwich", "filelock", "licenseclassifier", "markdown-it-py", "msgspec", "node-semver"),
    *("packaging", "platformdirs", "pydantic", "rapidfuzz", "resolvelib", "rich", "ruamel-yaml"),
    *("tomlkit", "tree-sitter", "tree-sitter-typescript", "typer", "urllib3"),
}

_TAGS = "Wheel-Version: 1.0\nGenerator: sandmarket\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# What running an example leaves behind in a clone. It may hold secrets.
_NEVER = {".env", "logs", "worktrees", "patches", "node_modules", "__pycache__"}


@cache
def own_wheel() -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / FILENAME
        with WheelFile(path, "w") as wheel:
            for file, name in sorted(_files()):
                wheel.write(str(file), f"marketplace/{name}")
            wheel.writestr(f"{_NAME}.dist-info/METADATA", _metadata())
            for name in ("entry_points.txt", "licenses/LICENSE"):
                wheel.writestr(f"{_NAME}.dist-info/{name}", _DISTRIBUTION.read_text(name) or "")
            wheel.writestr(f"{_NAME}.dist-info/WHEEL", _TAGS)
        return path.read_bytes()


def _metadata() -> str:
    headers, _, readme = (_DISTRIBUTION.read_text("METADATA") or "").partition("\n\n")
    if "Provides-Extra: site" not in headers:  # else this site was installed from such a wheel
        headers = re.sub(r"(?m)(?<=^Requires-Dist: ).*", _for_cli_or_extra, headers)
        headers += "\nProvides-Extra: site"
    return f"{headers}\n\n{readme}"


def _for_cli_or_extra(line: re.Match[str]) -> str:
    requirement = Requirement(line[0])
    if canonicalize_name(requirement.name) in CLI_LIBRARIES:
        return line[0]
    return f'{line[0]} {"and" if requirement.marker else ";"} extra == "site"'


def _files() -> Iterator[tuple[Path, str]]:
    code = Path(resources.__file__).parent
    folders = {"": code}
    if resources.IN_CHECKOUT:
        bundled = (resources.DOCS, resources.EXAMPLES, resources.STATIC, resources.TEMPLATES)
        folders |= {f"bundled/{folder.name}/": folder for folder in bundled}
    for prefix, folder in folders.items():
        for file in folder.rglob("*"):
            relative = file.relative_to(folder)
            if file.is_file() and not _NEVER.intersection(relative.parts):
                yield file, prefix + relative.as_posix()
