"""Finding what is missing or damaged in the catalogue."""

import hashlib
import zlib
from collections.abc import Iterator
from io import BytesIO

from django.db.models import Exists, F, IntegerField, OuterRef, Q
from django.db.models.functions import Coalesce, Length
from PIL import Image

from marketplace.site.artwork.models import Artwork
from marketplace.site.catalog.compression import Packed
from marketplace.site.catalog.kinds import DECK, WORKFLOW
from marketplace.site.catalog.models import Blob, Package, StoredFile, Version
from marketplace.site.ops.backups.streaming import CHUNK_ROWS, stream


def faults() -> Iterator[str]:
    """Each in one line, which names the version."""
    yield from _damaged_blobs()
    yield from _damaged_files()
    yield from _incomplete_versions()
    yield from _unstored_listed_files()
    yield from _damaged_cards()
    for package in Package.objects.filter(versions__isnull=True):
        yield f"{package}: it has no version."


def _damaged_blobs() -> Iterator[str]:
    blobs = stream(Blob, "sha256", "stored", "full_size")
    damaged = {name for name, *packed in blobs if _checksum(Packed(*packed)) != name}
    if not damaged:
        return
    # One pass over the files, since no index leads from a blob to them.
    for version_id, path, name in stream(StoredFile, "version_id", "path", "blob_id"):
        if name in damaged:
            yield f"{_named(version_id)}: {path} does not match its checksum, {name}."
    for version_id, name in stream(Version, "pk", "snapshot_id"):
        if name in damaged:
            yield f"{_named(version_id)}: its archive does not match its checksum, {name}."
    yield f"Stored contents that do not match their checksums: {len(damaged):,}."


def _checksum(packed: Packed) -> str | None:
    try:
        return hashlib.sha256(packed.content).hexdigest()
    except zlib.error:
        return None


def _damaged_files() -> Iterator[str]:
    contents = Blob.objects.annotate(
        size=Coalesce("full_size", Length("stored"), output_field=IntegerField())
    )
    whole = contents.filter(pk=OuterRef("blob_id"), size=OuterRef("size"))
    broken = StoredFile.objects.exclude(Exists(whole)).values_list("version_id", "path")
    for version_id, path in broken.iterator():
        yield f"{_named(version_id)}: the content of {path} is missing, or of the wrong size."


def _incomplete_versions() -> Iterator[str]:
    files = StoredFile.objects.filter(version=OuterRef("pk"))
    archive = Blob.objects.filter(pk=OuterRef("snapshot_id"))
    for fault, condition in [
        ("it has no files", ~Q(Exists(files))),
        ("it has no archive", Q(package__kind=DECK.name) & ~Q(Exists(archive))),
        ("it has no diagram and card yet", Q(artwork__isnull=True)),
    ]:
        for version_id in Version.objects.filter(condition).values_list("pk", flat=True).iterator():
            yield f"{_named(version_id)}: {fault}."


def _unstored_listed_files() -> Iterator[str]:
    workflows = Version.objects.filter(package__kind=WORKFLOW.name)
    rows = workflows.annotate(listed=F("manifest__files")).values_list("pk", "listed")
    for version_id, listed in rows.iterator(CHUNK_ROWS):
        stored = StoredFile.objects.filter(version=version_id).values_list("path", flat=True)
        for path in sorted({"workflow.json", *(listed or ())} - set(stored)):
            yield f"{_named(version_id)}: {path} is missing."


def _damaged_cards() -> Iterator[str]:
    for version_id, card in stream(Artwork, "pk", "card"):
        try:
            Image.open(BytesIO(card), formats=["PNG"]).verify()
        except (OSError, SyntaxError):
            yield f"{_named(version_id)}: its card is damaged. `rebuild` draws it again."


def _named(version_id: int) -> str:
    found = Version.objects.filter(pk=version_id).values_list("package__handle", "number").first()
    return "@".join(found) if found else f"Version {version_id}"
