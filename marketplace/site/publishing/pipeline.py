"""A checked package becomes a stored version: all of it, or nothing."""

import operator
from collections.abc import Callable
from dataclasses import replace
from uuid import UUID

from django.db import transaction

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.core.base.versions import precedence
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.artwork.tasks import draw_artwork, queue_dependants
from marketplace.site.catalog.decks import store_dependencies
from marketplace.site.catalog.derived import finish_deriving
from marketplace.site.catalog.kinds import KINDS
from marketplace.site.catalog.models import Blob, Package, StoredFile, Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.catalog.readme import ReadmeLinks, document_fields, document_paths
from marketplace.site.common import audit
from marketplace.site.common.refusals import Conflict
from marketplace.site.common.revision import Revision
from marketplace.site.publishing import quotas
from marketplace.site.publishing.preparing import Origin, Prepared, prepare
from marketplace.site.search.tasks import queue_embedding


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
    """All in this process, so it is for commands. A request goes through `checking`."""
    _refuse_other_scope(checked, namespace)
    return store(with_documents(prepare(checked, origin), namespace), namespace, publisher)


def with_documents(
    prepared: Prepared, namespace: Namespace, call: Callable[..., dict[str, str]] = operator.call
) -> Prepared:
    """With its README and release notes rendered, by `call`."""
    links = ReadmeLinks.of(_unsaved(prepared, namespace))
    checksums = {file.path: file.sha256 for file in prepared.files}
    paths = set(checksums)
    documents = {path: prepared.contents[checksums[path]] for path in document_paths(links, paths)}
    rendered = call(document_fields, links, documents, paths)
    return replace(prepared, fields=prepared.fields | rendered)


def store(
    prepared: Prepared,
    namespace: Namespace,
    publisher: User | None = None,
    from_draft: UUID | None = None,
    provenance: dict[str, str] | None = None,
) -> Version:
    # The slow work comes first, since the transaction holds up every other publisher.
    drafted_at = Revision.current().number
    version = draft(prepared, namespace)
    version.publisher, version.provenance = publisher, provenance
    with Revision.advancing() as revision:
        package = version.package = _stored_package(version.package)
        refuse_republishing(package, version.number)
        known = set(Blob.objects.filter(pk__in=prepared.contents).values_list("pk", flat=True))
        if publisher:
            quotas.charge(publisher, quotas.size_of(prepared, known), but=from_draft)
        Blob.objects.bulk_create(
            Blob(sha256, packed.stored, packed.full_size)
            for sha256, packed in prepared.contents.items()
            if sha256 not in known
        )
        version.save()
        if KINDS[package.kind].has_dependencies:
            store_dependencies(version, drafted_at)
        _store_files(version, prepared)
        audit.record(publisher, "publish", version, _source_of(version))
        package.updated_at = version.created_at
        package.refresh_latest(revision)
        queue_dependants(package)
        queue_embedding(package)
        # Robust: with the broker down the publish still stands, and the sweep draws it later.
        transaction.on_commit(lambda: draw_artwork.delay(version.pk), robust=True)
    return version


def draft(prepared: Prepared, namespace: Namespace) -> Version:
    """The version that publishing would store, unsaved."""
    version = _unsaved(prepared, namespace)
    finish_deriving(version)
    return version


def _unsaved(prepared: Prepared, namespace: Namespace) -> Version:
    named = prepared.coordinates
    handle = handle_of(named.kind, namespace.name, named.slug)
    version = Version(
        package=Package(kind=named.kind, namespace=namespace, slug=named.slug, handle=handle),
        number=named.version,
        precedence=precedence(named.version),
        **prepared.fields,
    )
    if origin := prepared.origin:
        version.source_repository = origin.repository
        version.source_commit = origin.commit
        version.source_directory = origin.directory
        version.source_ref = origin.ref
        version.source_verified = origin.verified
    return version


def _source_of(version: Version) -> str:
    if job := version.provenance:
        return f"From {job['repositoryUrl']} at {job['commit']}"
    if version.source_repository:
        return f"From {version.source_repository} at {version.source_commit}"
    return ""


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


def _store_files(version: Version, prepared: Prepared) -> None:
    StoredFile.objects.bulk_create(
        StoredFile(
            version=version,
            path=file.path,
            blob_id=file.sha256,
            size=file.size,
            executable=file.executable,
            installed=file.installed,
        )
        for file in prepared.files
    )
