"""From an upload or a commit to the rows that store it.

This is all the heavy work of a publish. Child processes run it, so it imports no Django.
"""

from contextlib import suppress
from dataclasses import dataclass, field

from marketplace.core.base import archives
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import File
from marketplace.core.base.findings import Finding, InvalidPackage
from marketplace.core.base.json_document import read_json
from marketplace.core.base.source import Source, read_manifest
from marketplace.core.base.versions import is_version
from marketplace.core.check import check_source
from marketplace.core.decks import names
from marketplace.core.decks.reading import manifest_name, parse_manifest
from marketplace.core.uploads import open_upload
from marketplace.core.workflows.layout import MANIFEST
from marketplace.site.catalog.compression import Packed, compress
from marketplace.site.catalog.deriving import Fields, derived_fields
from marketplace.site.catalog.kinds import DECK, KINDS, WORKFLOW


@dataclass(frozen=True)
class Origin:
    """The commit that a version was taken from."""

    repository: str
    commit: str
    directory: str = ""
    ref: str = ""
    verified: bool = False  # the publisher can push to the repository


@dataclass(frozen=True)
class Coordinates:
    """Which version of which package a manifest says it is."""

    kind: str
    namespace: str  # set where the manifest names its own owner
    slug: str
    version: str


@dataclass(frozen=True)
class FileRow:
    path: str
    sha256: str
    size: int
    executable: bool
    installed: bool


@dataclass(frozen=True)
class Prepared:
    coordinates: Coordinates
    fields: Fields
    files: list[FileRow]
    warnings: list[Finding]
    origin: Origin | None = None
    contents: dict[str, Packed] = field(default_factory=dict)  # by SHA-256


def prepare(checked: CheckedPackage, origin: Origin | None = None) -> Prepared:
    archive = [File(archives.pack(checked.files))] if KINDS[checked.kind].has_archive else []
    distinct = {file.sha256: file for file in (*checked.files.values(), *archive)}
    return Prepared(
        coordinates=Coordinates(checked.kind, checked.namespace, checked.slug, checked.version),
        fields={
            "name": checked.name,
            "description": checked.description,
            "license": checked.license,
            "homepage": checked.homepage,
            "tags": list(checked.tags),
            "manifest": checked.manifest,
            "readme_path": checked.readme_path,
            "snapshot_id": archive[0].sha256 if archive else None,
            **derived_fields(checked),
        },
        files=[
            FileRow(path, f.sha256, len(f.content), f.executable, path in checked.installed_paths)
            for path, f in checked.files.items()
        ],
        warnings=list(checked.warnings),
        origin=origin,
        contents={sha256: compress(file.content) for sha256, file in distinct.items()},
    )


def identify(source: Source) -> Coordinates | None:
    """Reads only the manifest. None where that is at fault, which the check will explain."""
    at_root = source.entries("")
    deck = manifest_name(at_root)
    with suppress(InvalidPackage):
        if deck and MANIFEST not in at_root:
            manifest = parse_manifest(deck, read_manifest(source, deck).content)
            if not names.name_problem(manifest.name) and is_version(manifest.version):
                return Coordinates(DECK.name, *names.split(manifest.name), manifest.version)
        elif not deck:
            document = read_json(MANIFEST, read_manifest(source, MANIFEST).content)
            slug, version = document.get("slug"), document.get("version")
            is_named = isinstance(slug, str) and slug.isprintable()
            if is_named and isinstance(version, str) and is_version(version):
                return Coordinates(WORKFLOW.name, "", str(slug), version)
    return None


def identify_archive(archive: bytes, is_zip: bool) -> Coordinates | None:
    return identify(open_upload(archive, is_zip))


def prepare_archive(archive: bytes, is_zip: bool) -> Prepared:
    return prepare(check_source(open_upload(archive, is_zip)))
