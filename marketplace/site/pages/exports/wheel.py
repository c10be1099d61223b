"""This site's own code as a wheel, since Sandmarket is on no package index."""

import tempfile
from collections.abc import Iterator
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from wheel.wheelfile import WheelFile

from marketplace import resources

_DISTRIBUTION = distribution("sandmarket")
_NAME = f"sandmarket-{_DISTRIBUTION.version}"
FILENAME = f"{_NAME}-py3-none-any.whl"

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
            for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
                wheel.writestr(f"{_NAME}.dist-info/{name}", _DISTRIBUTION.read_text(name) or "")
            wheel.writestr(f"{_NAME}.dist-info/WHEEL", _TAGS)
        return path.read_bytes()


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
