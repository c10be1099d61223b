from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from marketplace.core.base.files import File, FileSet
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.visibility import PUBLIC, may_see
from marketplace.site.indexing.addresses import Address

LARGE_FIELDS = ("manifest", "analysis", "graph", "findings", "digests", "layout", "card")


class Scheduled(models.Model):
    """Work that recurs. A worker claims it first, and a crash only lets the claim lapse."""

    due_at = models.DateTimeField(default=timezone.now, null=True, db_index=True)  # None: never
    claimed_until = models.DateTimeField(null=True)
    attempts = models.PositiveIntegerField(default=0)  # since the last that ended well
    checked_at = models.DateTimeField(null=True)
    failure_code = models.CharField(max_length=64, blank=True)
    failure = models.TextField(blank=True)

    class Meta:
        abstract = True


class State(models.TextChoices):
    WAITING = "waiting"
    INDEXED = "indexed"
    NO_WORKFLOW = "no-workflow"
    OPTED_OUT = "opted-out"
    WITHHELD = "withheld"  # it holds a secret, which only moderators may be told
    GONE = "gone"  # deleted, or made private
    FAILED = "failed"
    REMOVED = "removed"  # by its owner, for good
    CLAIMED = "claimed"


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def listed(self) -> Self:
        return self.filter(is_listed=True)

    def brief(self) -> Self:
        """Without the large columns, for lists."""
        return self.defer(*LARGE_FIELDS)

    def at(self, address: Address) -> "Repository | None":
        """The one that has this address or, failing that, had it. It may not be listed."""
        return (
            self.filter(key=address.key).first()
            or self.filter(former_paths__key=address.key).first()
        )


class Repository(Scheduled):
    """A repository, and its workflow at one commit. Only an INDEXED one has the latter."""

    host = models.CharField(max_length=255)
    owner = models.CharField(max_length=255)
    name = models.CharField(max_length=255)
    # `Address.key`, or None once another repository has taken the address.
    key = models.CharField(max_length=768, unique=True, null=True, blank=True)
    # Only GitHub gives these.
    forge_id = models.BigIntegerField(null=True)
    owner_id = models.BigIntegerField(null=True)
    stars = models.PositiveIntegerField(default=0)
    etag = models.TextField(blank=True)
    clone_path = models.TextField(blank=True)  # an operator's clone, read in place of the forge
    submitted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)  # when the folder was found changed

    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    blocked = models.BooleanField(default=False)
    private = models.BooleanField(default=False)
    package = models.ForeignKey(
        Package, models.SET_NULL, null=True, blank=True, related_name="claimed_repositories"
    )
    # Derived, by `publish_change`.
    is_listed = models.BooleanField(default=False)
    revision = models.BigIntegerField(default=0, db_index=True)

    seen_commit = models.CharField(max_length=64, blank=True)  # the default branch's, last time
    commit = models.CharField(max_length=64, blank=True)  # the one that was analysed
    tree = models.CharField(max_length=64, blank=True)  # the id of `.sandcastle/`
    inputs_digest = models.CharField(max_length=64, blank=True)  # of that, and the licence files
    derived_by = models.CharField(max_length=16, blank=True, db_index=True)

    # As on a `Version`, where `title` is `name`.
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    license = models.TextField(blank=True)
    redistributable = models.BooleanField(default=False)  # or else it has no `files`
    tags = models.JSONField(default=list)
    roles = models.JSONField(default=list)
    providers = models.JSONField(default=list)
    sandboxes = models.JSONField(default=list)
    runs_on_host = models.BooleanField(default=False)
    thumbnail = models.TextField(blank=True)
    findings = models.JSONField(default=list)  # what publishing it would report
    digests = models.JSONField(default=dict)  # each file's SHA-256, by path
    root_files = models.JSONField(default=list)  # licences at the top, which a copy has inside
    manifest = models.JSONField(default=dict)
    analysis = models.JSONField(default=dict)
    graph = models.JSONField(default=dict)
    layout = models.JSONField(default=dict)
    card = models.BinaryField(default=b"")

    objects = RepositoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "repositories"
        constraints = [
            models.UniqueConstraint(fields=["host", "forge_id"], name="one_row_per_repository")
        ]

    def __str__(self) -> str:
        return str(self.address)

    def get_absolute_url(self) -> str:
        return f"/g/{self.address}"

    @property
    def address(self) -> Address:
        return Address(self.host, self.owner, self.name)

    @property
    def handle(self) -> str:
        """What `sandmarket add` takes."""
        return self.address.handle

    def file_set(self) -> FileSet:
        """Empty unless the licence allows a copy."""
        return {it.path: File(bytes(it.content), it.executable) for it in self.files.all()}

    def publish_change(self, revision: int) -> None:
        """Save a change that visitors may see. Call inside `Revision.advancing()`."""
        self.is_listed = self.state == State.INDEXED and not self.private and may_see(PUBLIC, self)
        self.revision = revision
        self.save()


class FormerPath(models.Model):
    key = models.CharField(max_length=768, primary_key=True)
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="former_paths")

    def __str__(self) -> str:
        return self.key


class RepositoryFile(models.Model):
    """Not a shared `Blob`, since it must go when its licence or its listing does."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="files")
    path = models.TextField()
    executable = models.BooleanField(default=False)
    content = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "path"], name="one_per_path")]

    def __str__(self) -> str:
        return self.path


class Crawl(Scheduled):
    """A list of repositories that GitHub keeps: an owner's, or a code search's results."""

    class Kind(models.TextChoices):
        OWNER = "owner"
        SEARCH = "search"

    kind = models.CharField(max_length=16, choices=Kind)
    query = models.CharField(max_length=256)
    pending = models.JSONField(default=list)  # the pages still to read in this pass
    found = models.PositiveIntegerField(default=0)  # in this pass, or else the last

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "query"], name="one_crawl_each")]

    def __str__(self) -> str:
        return f"{self.kind}:{self.query}"


class Pause(models.Model):
    """One of GitHub's rate limits is used up. Every worker waits for it."""

    resource = models.CharField(max_length=32, primary_key=True)
    until = models.DateTimeField()

    def __str__(self) -> str:
        return self.resource
