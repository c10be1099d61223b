"""This site's own code as wheels, since Sandmarket is on no package index.

"Get the CLI" installs a light one, whose metadata names the address of the whole one.
"""

import re
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import distribution
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_safe
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from wheel.wheelfile import WheelFile

from marketplace import resources
from marketplace.site.common.access import shareable
from marketplace.site.common.links import absolute

_DISTRIBUTION = distribution("sandmarket")
_NAME = f"sandmarket-{_DISTRIBUTION.version}"
FILENAME = f"{_NAME}-py3-none-any.whl"

CLI_CODE = re.compile(r"(cli|install|core)/(?!drawing/)|(__init__|resources)\.py")
# All that this code imports. Each has wheels for every platform.
CLI_LIBRARIES = {
    *("dulwich", "filelock", "licenseclassifier", "markdown-it-py", "msgspec", "node-semver"),
    *("packaging", "platformdirs", "psutil", "pydantic", "rapidfuzz", "rich", "ruamel-yaml"),
    *("tomlkit", "tree-sitter", "tree-sitter-typescript", "typer", "urllib3"),
}

_TAGS = "Wheel-Version: 1.0\nGenerator: sandmarket\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# What running an example leaves behind in a clone. It may hold secrets.
_NEVER = {".env", "logs", "worktrees", "patches", "node_modules", "__pycache__"}


@require_safe
def cli_wheel(request: HttpRequest) -> HttpResponse:
    private_site = absolute(request, "") if settings.PRIVATE_SITE else ""
    content = _light_wheel(absolute(request, reverse("site-wheel")), private_site)
    headers = {"Content-Disposition": f'attachment; filename="{FILENAME}"'}  # for /cli/latest.whl
    return HttpResponse(content, content_type="application/zip", headers=headers)


@require_safe
def site_wheel(request: HttpRequest) -> HttpResponse:
    # The command line asks a private site for this address, to give to an installer.
    headers = {"Content-Location": shareable(reverse("site-wheel"))}
    return HttpResponse(_whole_wheel(), content_type="application/zip", headers=headers)


@cache
def _whole_wheel() -> bytes:
    return _build(_files(), _DISTRIBUTION.read_text("METADATA") or "")


@lru_cache(maxsize=8)  # a site may answer to several names
def _light_wheel(whole_url: str, private_site: str) -> bytes:
    headers = [("Metadata-Version", "2.4"), ("Project-URL", f"Site, {whole_url}")]
    if private_site:
        headers.append(("Project-URL", f"Private registry, {private_site}"))
    for field in ("Name", "Version", "Summary", "License-Expression", "Requires-Python"):
        headers.append((field, _DISTRIBUTION.metadata[field]))
    for requirement in _DISTRIBUTION.requires or ():
        if canonicalize_name(Requirement(requirement).name) in CLI_LIBRARIES:
            headers.append(("Requires-Dist", requirement))
    files = ((file, name) for file, name in _files() if CLI_CODE.match(name))
    return _build(files, "".join(f"{field}: {value}\n" for field, value in headers))


def _build(files: Iterable[tuple[Path, str]], metadata: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / FILENAME
        with WheelFile(path, "w") as wheel:
            for file, name in sorted(files):
                wheel.write(str(file), f"marketplace/{name}")
            wheel.writestr(f"{_NAME}.dist-info/METADATA", metadata)
            for name in ("entry_points.txt", "licenses/LICENSE"):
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
