"""Selecting and checking a deck's files: a `CheckedPackage`, or all that is wrong with it."""

import posixpath
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from marketplace.core.base import documents, limits, omissions, secrets
from marketplace.core.base.checked import CheckedPackage, refusal, warnings_or_raise
from marketplace.core.base.encoding import check_encoding, check_line_endings
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, InvalidPackage, error, has_errors, warning
from marketplace.core.base.json_document import Document, too_large
from marketplace.core.base.licence_files import check_licence
from marketplace.core.base.paths import check_paths, path_problem
from marketplace.core.base.secrets import is_credentials_file
from marketplace.core.base.source import (
    FolderEntry,
    Source,
    Upload,
    check_size,
    not_a_regular_file,
    read_files,
    read_manifest,
)
from marketplace.core.base.text import quoted
from marketplace.core.decks import engines, names
from marketplace.core.decks.formats import read_document
from marketplace.core.decks.graph import dependency_graph
from marketplace.core.decks.manifest import MANIFEST_NAMES, Manifest, is_vendored, makes_an_app
from marketplace.core.decks.pragmas import Need, libraries_used, read_pragmas
from marketplace.core.decks.publish_checks import check_manifest, tags_of
from marketplace.core.decks.reading import interpret, locate, manifest_name
from marketplace.core.decks.resolver import Candidate

_NOT_IN_TINY = ("term", "serial", "spi", "i2c", "gpio")
_FOLDERS = ("src", "template")
_GENERATED = ("vendor", "dist", "node_modules")  # left out of an app
_ENV_EXAMPLE = "/.env.example"  # a rule such as `.env*` hides it by accident


class InvalidDeck(InvalidPackage):
    """Its manifest could be read, so a caller can still tell whose deck it claims to be."""

    def __init__(self, findings: list[Finding], manifest: Manifest) -> None:
        super().__init__(refusal(findings).findings)
        self.manifest = manifest

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.findings, self.manifest)


def check_deck(source: Source) -> CheckedPackage:
    """Raises `InvalidPackage`, with every finding, if any of them is an error."""
    name = _manifest_name(source)
    manifest_file = read_manifest(source, name)
    document = read_document(name, manifest_file.content)
    manifest, findings = interpret(document)
    findings += check_manifest(document, manifest)
    paths, readme, file_findings = select_files(source, name, manifest)
    findings += file_findings
    if has_errors(file_findings):
        raise InvalidDeck(findings, manifest)
    # The manifest is read once, so that the bytes published are the bytes checked.
    files = {name: manifest_file} | read_files(source, paths - {name})
    needs, code_findings = _read_code(manifest, files)
    findings += [*code_findings, *_check_scripts(document, manifest, files), *secrets.scan(files)]
    licences = {path: files[path] for path in documents.licences(source, "") if path in files}
    findings += check_licence(document, locate(document, "license"), licences)
    modules = (path for path in files if path.endswith(".j"))
    misread = check_encoding(files, filter(_is_text, files))
    findings += misread or check_line_endings(files, modules)
    findings += _check_left_out(source, files, readme)
    if has_errors(findings):
        raise InvalidDeck(findings, manifest)
    return _checked(manifest, files, readme, needs, findings)


def _is_text(path: str) -> bool:
    """Other files, such as a test's data, may be in any encoding."""
    kinds = (documents.is_readme, documents.is_changelog, documents.is_licence)
    return path.endswith(".j") or any(is_kind(path) for is_kind in kinds)


def _check_left_out(source: Source, files: FileSet, readme: str) -> Iterator[Finding]:
    """Documents, modules, the files that modules name, and a frame's files."""
    yield from omissions.check_documents(source, "", [path for path in files if "/" not in path])
    code = "\n".join(file.text for path, file in files.items() if path.endswith(".j"))
    beside = omissions.unpublished_under(source, "src", files)
    expected = {p for p in beside if p.endswith(".j") or posixpath.basename(p) in code}
    frame = omissions.unpublished_under(source, "template", files)
    images = documents.image_paths(source, readme) - files.keys() if readme else set()
    expected |= {*omissions.not_on_purpose(frame, files), *images}
    yield from omissions.check_expected(source, expected)


def _checked(
    manifest: Manifest, files: FileSet, readme: str, needs: list[Need], findings: list[Finding]
) -> CheckedPackage:
    scope, deck = names.split(manifest.name)
    return CheckedPackage(
        kind="deck",
        namespace=scope,
        slug=deck,
        version=manifest.version,
        name=deck,
        description=manifest.description,
        license=manifest.license,
        manifest=manifest.to_json(),
        files=files,
        installed_paths=frozenset(filter(is_vendored, files)),
        graph=dependency_graph(Candidate(manifest.name, manifest.version, manifest.decks), {}),
        readme_path=readme,
        homepage=manifest.urls.get("homepage", ""),
        tags=tags_of(manifest),
        runs_on_host="exec" in manifest.capabilities or bool(manifest.bin),
        analysis={
            "command": posixpath.basename(manifest.bin),
            "pragmas": [asdict(need) for need in needs],
        },
        warnings=warnings_or_raise(findings),
    )


def _manifest_name(source: Source) -> str:
    """One in the wrong letter case is named too, for `read_manifest` to say so."""
    at_root = source.entries("")
    return manifest_name(at_root) or manifest_name(map(str.lower, at_root)) or MANIFEST_NAMES[0]


def _read_code(manifest: Manifest, files: FileSet) -> tuple[list[Need], list[Finding]]:
    needs: list[Need] = []
    findings: list[Finding] = []
    lists_tiny = engines.TINY in map(str.lower, manifest.engines)
    for path, file in files.items():
        if path == manifest.bin or (path.startswith("src/") and path.endswith(".j")):
            named, faults = read_pragmas(path, file.text)
            needs += named
            findings += faults
            if lists_tiny and not path.endswith("_test.j"):
                used = libraries_used(path, file.text)
                findings += (_not_in_tiny(need) for need in used if need.name in _NOT_IN_TINY)
    findings += (_undeclared(need) for need in needs if need.name not in manifest.capabilities)
    return needs, findings


def _undeclared(need: Need) -> Finding:
    message = f'This file needs "{need.name}". Add that to capabilities in the manifest.'
    return error("undeclared-capability", message, need.file, need.line)


def _not_in_tiny(need: Need) -> Finding:
    message = f'{engines.TINY} has no "{need.name}" library. Take that engine out of the manifest.'
    return error("engine-lacks-library", message, need.file, need.line)


def _check_scripts(document: Document, manifest: Manifest, files: FileSet) -> Iterator[Finding]:
    if not names.name_problem(manifest.name) and manifest.entrypoint not in files:
        message = (
            f"{manifest.entrypoint} is missing, or git ignores it. It is the module that "
            f'import "{manifest.name}/"; loads. Add it, with its name in lower case.'
        )
        yield document.error("missing-entrypoint", message, locate(document, "name"))
    script, here = manifest.bin, locate(document, "bin")
    if not script or path_problem(script):
        return
    if script not in files:
        message = (
            f"bin names {quoted(script)}, which is missing, or git ignores it. Add the script."
        )
        yield document.error("missing-file", message, here)
    elif not files[script].content.startswith(b"#!"):
        message = 'A command needs a first line such as "#!/usr/bin/env -S jennifer run". Add it.'
        yield warning("missing-shebang", message, script, 1)
    if not is_vendored(script):
        message = (
            f"{quoted(script)} is not vendored, so this command is installed only as an app. "
            "Move it under src/ if projects that depend on the deck should get it too."
        )
        yield document.warning("command-not-vendored", message, here)


def select_files(
    source: Source, manifest_file: str, manifest: Manifest
) -> tuple[set[str], str, list[Finding]]:
    """The paths to publish, the README among them, and what is wrong with them."""
    found: dict[str, FolderEntry] = {}
    for path, entry, is_ignored in source.walk(
        "",
        skip=lambda path: not _belongs(path, manifest),
        enter=lambda path: len(path) <= limits.PATH_CHARACTERS and len(found) <= limits.FILES,
    ):
        if not is_ignored or (entry.kind == "file" and path.endswith(_ENV_EXAMPLE)):
            found[path] = entry
    private = set(filter(is_credentials_file, found))
    links = {path for path, entry in found.items() if entry.kind == "special"}
    readmes = _tracked(source, documents.readmes(source, ""))
    readme = readmes[0] if readmes else ""
    images = documents.image_paths(source, readme) if readme else set()
    changelogs = _tracked(source, documents.changelogs(source, ""))
    paths = (found.keys() - private - links) | {
        manifest_file,
        *readmes,
        *changelogs,
        *_tracked(source, [*documents.licences(source, ""), *filter(source.is_file, images)]),
    }
    sizes = {path: file.size for path in paths if (file := source.find(path))}
    # The walk stops past the limit, so there even what is left out counts towards it.
    counted = [*sizes.values(), *(0 for _ in private | links if len(found) > limits.FILES)]
    findings = check_size(counted) or check_paths(paths)
    findings += [not_a_regular_file(path) for path in links if _is_code(path, manifest)]
    findings += omissions.check_expected(source, (p for p in links if not _is_code(p, manifest)))
    for path in (readme, *changelogs):
        if sizes.get(path, 0) > limits.README_BYTES:
            findings.append(too_large(path, limits.README_BYTES))
    findings += (_private_file(source, path) for path in private)
    return paths, readme, findings


def _is_code(path: str, manifest: Manifest) -> bool:
    return path == manifest.bin or path.partition("/")[0] in _FOLDERS


def _belongs(path: str, manifest: Manifest) -> bool:
    top = path.partition("/")[0]
    if posixpath.basename(path) == ".git":
        return False
    if top in _FOLDERS or f"{manifest.bin}/".startswith(f"{path}/"):
        return True
    return makes_an_app(manifest.bin) and top not in _GENERATED and "/." not in f"/{path}"


def _tracked(source: Source, paths: list[str]) -> list[str]:
    ignored = source.ignored(paths)
    return [path for path in paths if path not in ignored]


def _private_file(source: Source, path: str) -> Finding:
    cause = f"{quoted(path)} may hold secrets"
    if isinstance(source, Upload):
        return error("private-file", f"{cause}. Pack the deck again without it.", path)
    return warning("private-file", f"{cause}, so it is not published. Have git ignore it.", path)
