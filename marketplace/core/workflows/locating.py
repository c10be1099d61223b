"""Which folder of a repository holds the package, when its publisher names none."""

import posixpath
from collections.abc import Callable

from marketplace.core.base.checked import refusal
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.json_document import read_json
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import quoted
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.manifest.fields import plain_directory

_FOLDERS_NAMED = 10

Read = Callable[[str], File | None]


def package_directory(
    read: Read, has_root_manifest: bool, find_manifests: Callable[[], list[str]], advice: str
) -> str:
    """A manifest's `repositoryDirectory` decides. `advice` leads into a list of folders."""
    declared = _declared(read, "")
    if declared and read(f"{declared}/{MANIFEST}"):
        return declared
    if has_root_manifest:
        return ""
    if not (folders := [posixpath.dirname(path) for path in find_manifests() if "/" in path]):
        return ""
    if len(folders) == 1 and _declared(read, folders[0]) == folders[0]:
        return folders[0]
    named = ", ".join(map(quoted, folders[:_FOLDERS_NAMED]))
    message = f"There is no {MANIFEST} at the repository's root. {advice}: {named}."
    raise refusal([error("missing-manifest", message, MANIFEST)])


def _declared(read: Read, folder: str) -> str:
    """Empty for a manifest that cannot be read, which the check then explains."""
    file = read(posixpath.join(folder, MANIFEST))
    try:
        value = file and read_json(MANIFEST, file.content).get("repositoryDirectory")
    except InvalidPackage:
        return ""
    plain = plain_directory(value.strip()).strip("/") if isinstance(value, str) else ""
    return "" if path_problem(plain) else plain
