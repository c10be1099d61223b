from typing import Self
from urllib.parse import quote

from django.db import models
from django.utils import timezone

from marketplace.core.base import versions
from marketplace.core.base.files import FileSet
from marketplace.site.accounts.models import User
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS, Package, path_to_install
from marketplace.site.catalog.visibility import Viewer, visible


class VersionQuerySet(models.QuerySet["Version"]):
    def visible_to(self, viewer: Viewer) -> Self:
        """Yanked versions are among them."""
        return self.filter(visible(viewer), visible(viewer, "package__"))

    def numbered(self, number: str) -> Self:
        return self.filter(precedence=versions.precedence(number))

    def last_approved(self) -> Self:
        """At most one of each package."""
        return self.filter(number=models.F("package__last_approved"))

    def newest_first(self) -> Self:
        return self.order_by("-precedence")

    def brief(self) -> Self:
        """Without the large columns, for lists."""
        return self.defer(*LARGE_VERSION_FIELDS)


class Version(models.Model):
    """One release. What was published never changes; only its status and derived data do."""

    package = models.ForeignKey(Package, models.PROTECT, related_name="versions")
    number = models.CharField(max_length=versions.MAX_CHARACTERS)
    precedence = models.BinaryField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    publisher = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    yanked = models.BooleanField(default=False)
    yank_reason = models.TextField(blank=True)
    blocked = models.BooleanField(default=False)

    approved = models.BooleanField(default=False)
    # Of the last decision, which is a withdrawal if the version is not approved.
    reviewed_at = models.DateTimeField(null=True, blank=True)
    reviewed_by = models.TextField(blank=True, default="")  # a name, so that it needs no join
    review_note = models.TextField(blank=True, default="")

    name = models.TextField()
    description = models.TextField()
    license = models.TextField()
    homepage = models.TextField(blank=True)
    tags = models.JSONField(default=list)
    roles = models.JSONField(default=list)
    providers = models.JSONField(default=list)
    sandboxes = models.JSONField(default=list)
    runs_on_host = models.BooleanField(default=False)

    source_repository = models.TextField(blank=True)
    source_ref = models.TextField(blank=True)
    source_commit = models.CharField(max_length=64, blank=True)
    source_directory = models.TextField(blank=True)
    source_verified = models.BooleanField(default=False)
    # A `wire.Provenance`, where a trusted CI job published it.
    provenance = models.JSONField(null=True, blank=True)

    # A deck's .tar.gz. Kept, since packing it again one day might give another checksum.
    snapshot = models.ForeignKey(
        "Blob", models.PROTECT, null=True, blank=True, related_name="+", db_index=False
    )

    manifest = models.JSONField()
    graph = models.JSONField()
    analysis = models.JSONField(default=dict)
    readme_path = models.TextField(blank=True)
    readme_html = models.TextField(blank=True)
    readme_text = models.TextField(blank=True)
    release_notes_html = models.TextField(blank=True, default="")  # its own changelog entry

    # Of a workflow's installed files, so that no page has to read them.
    fingerprints = models.JSONField(default=dict)
    shadcn_obstacle = models.TextField(blank=True)  # empty where shadcn can install them

    # The `code_version` that made the derived fields; empty for releases that kept none.
    derived_by = models.CharField(max_length=16, default="")

    objects = VersionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["package", "precedence"], name="one_version_per_number")
        ]
        # For a package's list of numbers, without a visit to each large row.
        indexes = [
            models.Index(
                fields=["package", "precedence", "blocked", "yanked", "approved", "number"],
                name="numbers",
            )
        ]

    def __str__(self) -> str:
        return f"{self.package.handle}@{self.number}"

    def get_absolute_url(self) -> str:
        return self.url("version")

    def url(self, name: str, *rest: str) -> str:
        """The path of one of its pages, by the URL's name."""
        return self.package.url(name, self.number, *rest)

    @property
    def is_latest(self) -> bool:
        return self.pk == self.package.latest_id

    @property
    def is_prerelease(self) -> bool:
        return versions.is_prerelease(self.number)

    def install_url(self, is_pinned: bool = False) -> str:
        return path_to_install(self.package.kind, self.package.handle, self.number, is_pinned)

    @property
    def card_url(self) -> str:
        return self.url("card")

    def file_url(self, path: str) -> str:
        """Takes any path that an author wrote, even one that no URL pattern matches."""
        return f"{self.url('files')}/{quote(path)}"

    def raw_url(self, path: str) -> str:
        return self.url("raw_file", path)

    def file_set(self) -> FileSet:
        """Every file, as it was published."""
        return {file.path: file.load() for file in self.files.select_related("blob")}
