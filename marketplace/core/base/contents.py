"""Reading a package's files from its source, within the limits."""

from collections.abc import Collection

from marketplace.core.base import limits
from marketplace.core.base.files import File, FileSet
from marketplace.core.base.findings import Finding, error
from marketplace.core.base.json_document import too_large
from marketplace.core.base.source import Source
from marketplace.core.base.text import quoted
from marketplace.core.base.verdict import refusal


def read_manifest(source: Source, name: str) -> File:
    entry = source.find(name)
    if entry is None or entry.kind == "folder":
        raise refusal([error("missing-manifest", _how_to_find(source, name), name)])
    if entry.kind == "special":
        raise refusal([not_a_regular_file(name)])
    if entry.size > limits.MANIFEST_BYTES:
        raise refusal([too_large(name, limits.MANIFEST_BYTES)])
    return source.read(name)


def read_files(source: Source, paths: Collection[str]) -> FileSet:
    return {path: source.read(path) for path in sorted(paths)}


def check_size(sizes: Collection[int]) -> list[Finding]:
    """Takes the size of each file, so that a package past a limit is never read."""
    findings = []
    if len(sizes) > limits.FILES:
        message = f"The package has {len(sizes):,} files; the limit is {limits.FILES:,}."
        findings.append(error("too-many-files", f"{message} Leave some out."))
    if sum(sizes) > limits.UNPACKED_BYTES:
        message = f"The package is over the limit of {limits.UNPACKED_BYTES // limits.MIB} MiB"
        findings.append(error("package-too-large", f"{message} unpacked. Leave large files out."))
    return findings


def not_a_regular_file(path: str) -> Finding:
    message = (
        f"{quoted(path)} is a symbolic link or a special file, which a package cannot hold. "
        "Put the real file or folder in its place."
    )
    return error("not-a-regular-file", message, path)


def _how_to_find(source: Source, name: str) -> str:
    for path in source.entries(""):
        if path != name and path.lower() == name:
            return f"The manifest is named {quoted(path)}. Rename it to {name}, in lower case."
    return f"There is no {name} at the package's root. Add one, or use the folder that has it."
