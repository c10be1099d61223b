import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from django.db import models
from django.urls import reverse
from django.utils import timezone

from marketplace.core.base import versions
from marketplace.core.base.status import last_approved
from marketplace.site.accounts.models import Namespace
from marketplace.site.catalog.kinds import DECK, KINDS, Kind
from marketplace.site.catalog.models.dependency import Dependency
from marketplace.site.catalog.visibility import PUBLIC, Viewer, may_see, visible
from marketplace.site.common.links import path_to

if TYPE_CHECKING:
    from marketplace.site.catalog.models.version import Version

LARGE_VERSION_FIELDS = (
    *("manifest", "analysis", "fingerprints"),
    *("graph", "readme_html", "readme_text"),
)


def handle_of(kind: str, namespace: str, slug: str) -> str:
    return f"{KINDS[kind].handle_prefix}{namespace}/{slug}".lower()


def path_of(kind: str, handle: str, number: str = "") -> str:
    """Of a package's page, or of one version's."""
    path = path_to("package", kind, *handle.removeprefix("@").split("/"))
    return path + _ending("version", number) if number else path


def path_to_install(kind: str, handle: str, number: str, is_pinned: bool = False) -> str:
    """The page to install that version from. A prerelease is always pinned."""
    return path_of(kind, handle, number if is_pinned or versions.is_prerelease(number) else "")


@lru_cache(maxsize=4096)
def _ending(name: str, *rest: str) -> str:
    """What follows a package's path in that of one of its pages. It is the same for all."""
    any_package = (DECK.name, "author", "slug")
    return reverse(name, args=(*any_package, *rest)).removeprefix(path_to("package", *any_package))


class PackageQuerySet(models.QuerySet["Package"]):
    def visible_to(self, viewer: Viewer) -> Self:
        return self.filter(visible(viewer))

    def listed(self) -> Self:
        """Those that search, feeds and the sitemap may show."""
        return self.filter(is_listed=True)

    def in_order(self, ids: Sequence[int]) -> list["Package"]:
        """The listed ones among these, each with its latest version, for a list of results."""
        large = (f"latest__{field}" for field in LARGE_VERSION_FIELDS)
        found = self.listed().select_related("latest").defer(*large).in_bulk(ids)
        return [found[pk] for pk in ids if pk in found]


class Package(models.Model):
    kind = models.CharField(max_length=16, choices={name: name.title() for name in KINDS})
    namespace = models.ForeignKey(Namespace, models.PROTECT, related_name="packages")
    slug = models.CharField(max_length=64)
    handle = models.CharField(max_length=130, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    installs = models.PositiveBigIntegerField(default=0)
    stars = models.PositiveIntegerField(default=0)
    unlisted = models.BooleanField(default=False)
    blocked = models.BooleanField(default=False)
    deprecation = models.TextField(blank=True, help_text="Why not to use it; empty if in use.")
    successor = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")

    # Derived, by `refresh_latest`.
    latest = models.OneToOneField("Version", models.PROTECT, null=True, related_name="+")
    last_approved = models.CharField(max_length=versions.MAX_CHARACTERS, blank=True, default="")
    is_listed = models.BooleanField(default=False)
    revision = models.BigIntegerField(default=0, db_index=True)
    # Of a deck's public versions, when `outdate_dependants` last ran.
    versions_checksum = models.BigIntegerField(default=0)

    objects = PackageQuerySet.as_manager()

    class Meta:
        # Each holds all that its queries read, so that they never visit the table.
        indexes = [
            models.Index(fields=["namespace", "updated_at", "id"], name="owned_packages"),
            models.Index(
                fields=["kind", "handle", "is_listed", "latest", "installs"],
                condition=models.Q(kind=DECK.name),
                name="decks",
            ),
        ]

    def __str__(self) -> str:
        return self.handle

    def get_absolute_url(self) -> str:
        return path_of(self.kind, self.handle)

    def url(self, name: str, *rest: str) -> str:
        """The path of one of its pages, by the URL's name."""
        return path_of(self.kind, self.handle) + _ending(name, *rest)

    @property
    def kind_info(self) -> Kind:
        return KINDS[self.kind]

    @property
    def author(self) -> str:
        return self.handle.removeprefix("@").partition("/")[0]

    @property
    def current(self) -> "Version":
        """The latest version, of a package that is known to have one."""
        assert self.latest is not None
        self.latest.package = self
        return self.latest

    def refresh_latest(self, revision: int) -> None:
        """Choose the latest and last approved versions, and save. Needs `Revision.advancing()`."""
        rows = self._public_versions()
        live = {number: pk for number, pk, yanked in rows if not yanked}
        # A package whose every version is yanked keeps its page, but leaves the listings.
        candidates = live or {number: pk for number, pk, _ in rows}
        number = versions.latest(candidates)
        self.latest_id = candidates[number] if number else None
        approved = self.versions.filter(visible(PUBLIC), approved=True, yanked=False)
        self.last_approved = last_approved(approved.values_list("number", flat=True))
        self.is_listed = bool(live) and not self.unlisted and may_see(PUBLIC, self)
        self.revision = revision
        self.save()

    def outdate_dependants(self) -> bool:
        """Mark the decks that pull this one in, if its versions changed. True if any were."""
        if not self.kind_info.has_dependencies:
            return False
        checksum = zlib.crc32(repr((self.blocked, sorted(self._public_versions()))).encode())
        if checksum == self.versions_checksum:
            return False
        self.versions_checksum = checksum
        self.save(update_fields=["versions_checksum"])
        return bool(Dependency.objects.filter(name=self.handle).update(outdated=True))

    def _public_versions(self) -> list[tuple[str, int, bool]]:
        return list(self.versions.filter(visible(PUBLIC)).values_list("number", "pk", "yanked"))
