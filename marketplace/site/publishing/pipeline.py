"""A checked package becomes a stored version: all of it, or nothing."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction

from marketplace.core.base.archives import pack
from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import File
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.versions import precedence
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.artwork.tasks import draw_artwork, queue_dependants
from marketplace.site.catalog.decks import store_dependencies
from marketplace.site.catalog.derived import derive
from marketplace.site.catalog.kinds import KINDS
from marketplace.site.catalog.models import Blob, Package, StoredFile, Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.common.refusals import Conflict
from marketplace.site.common.revision import Revision


@dataclass(frozen=True)
class Origin:
    """The commit that a version was taken from."""

    repository: str
    commit: str
    directory: str = ""
    ref: str = ""
    verified: bool = False  # the publisher can push to the repository


class VersionExists(Conflict):
    def __init__(self, existing: Version) -> None:
        super().__init__(
            f"{existing} is already published, and versions never change. Raise the version."
        )


def publish(
    checked: CheckedPackage,
    namespace: Namespace,
    origin: Origin | None = None,
    publisher: User | None = None,
) -> Version:
    _refuse_other_scope(checked, namespace)
    kind = KINDS[checked.kind]
    # The slow work comes first, since the transaction holds up every other publisher.
    drafted_at = Revision.current().number
    snapshot = File(pack(checked.files)) if kind.has_archive else None
    version = draft(checked, namespace, origin)
    version.publisher = publisher
    with Revision.advancing() as revision:
        package = version.package = _stored_package(version.package)
        refuse_republishing(package, version.number)
        if snapshot:
            _store_blobs([snapshot])
            version.snapshot_id = snapshot.sha256
        version.save()
        if kind.has_dependencies:
            store_dependencies(version, drafted_at)
        _store_files(version, checked)
        package.updated_at = version.created_at
        package.refresh_latest(revision)
        queue_dependants(package)
        # Robust: with the broker down the publish still stands, and the sweep draws it later.
        transaction.on_commit(lambda: draw_artwork.delay(version.pk), robust=True)
    return version


def draft(checked: CheckedPackage, namespace: Namespace, origin: Origin | None = None) -> Version:
    """The version that publishing would store, unsaved."""
    version = Version(
        package=Package(
            kind=checked.kind,
            namespace=namespace,
            slug=checked.slug,
            handle=handle_of(checked.kind, namespace.name, checked.slug),
        ),
        number=checked.version,
        precedence=precedence(checked.version),
        name=checked.name,
        description=checked.description,
        license=checked.license,
        homepage=checked.homepage,
        tags=list(checked.tags),
        manifest=checked.manifest,
        readme_path=checked.readme_path,
    )
    if origin:
        version.source_repository = origin.repository
        version.source_commit = origin.commit
        version.source_directory = origin.directory
        version.source_ref = origin.ref
        version.source_verified = origin.verified
    derive(version, checked)
    return version


def _refuse_other_scope(checked: CheckedPackage, namespace: Namespace) -> None:
    if checked.namespace and checked.namespace != namespace.name:
        message = (
            f"{checked.manifest['package']['name']} names its own scope, so it cannot be published "
            f"as {namespace.name}. Publish it as {checked.namespace}, or rename it."
        )
        raise InvalidPackage([error("wrong-scope", message)])


def _stored_package(package: Package) -> Package:
    if existing := Package.objects.filter(handle=package.handle).first():
        return existing
    package.save()
    return package


def refuse_republishing(package: Package, number: str) -> None:
    if existing := package.versions.numbered(number).brief().first():
        raise VersionExists(existing)


def _store_blobs(files: Iterable[File]) -> None:
    blobs = {file.sha256: Blob(file.sha256, file.content) for file in files}
    Blob.objects.bulk_create(blobs.values(), ignore_conflicts=True)


def _store_files(version: Version, checked: CheckedPackage) -> None:
    _store_blobs(checked.files.values())
    StoredFile.objects.bulk_create(
        StoredFile(
            version=version,
            path=path,
            blob_id=file.sha256,
            size=len(file.content),
            executable=file.executable,
            installed=path in checked.installed_paths,
        )
        for path, file in checked.files.items()
    )
