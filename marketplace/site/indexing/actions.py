"""What people do to a listing. Whoever calls these has checked the right to."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.utils import timezone

from marketplace.site.accounts.models import User
from marketplace.site.catalog.models import Package
from marketplace.site.common import audit
from marketplace.site.common.revision import Revision
from marketplace.site.indexing.addresses import Address, parse_address
from marketplace.site.indexing.models import Repository, State

FINAL_STATES = (State.REMOVED, State.CLAIMED)

_WORKFLOW_FIELDS = (
    *("seen_commit", "commit", "tree", "inputs_digest", "derived_by", "title", "description"),
    *("license", "redistributable", "tags", "roles", "providers", "sandboxes", "runs_on_host"),
    *("thumbnail", "findings", "digests", "manifest", "analysis", "graph", "layout", "card"),
    "root_files",
)


@transaction.atomic
def submit(text: str, user: User | None = None) -> Repository:
    """Have the workers look at a pasted address soon. Raises `BadInput`."""
    repository = enqueue(parse_address(text), user)
    audit.record(user, "submit-listing", repository)
    return repository


def enqueue(address: Address, user: User | None = None) -> Repository:
    """A removed or claimed one is looked at too, since another may have taken its address."""
    repository, is_new = Repository.objects.brief().get_or_create(
        key=address.key, defaults={**address._asdict(), "submitted_by": user}
    )
    if not is_new:
        Repository.objects.filter(pk=repository.pk).update(due_at=timezone.now())
    return repository


def remove(repository: Repository, user: User | None) -> None:
    """For good: only its address and id stay, so that it is never listed again."""
    with changing(repository) as current:
        drop_workflow(current, State.REMOVED)
        audit.record(user, "remove-listing", current)


def claim(repository: Repository, package: Package, user: User | None) -> None:
    """Its owner has published it. The listing gives way to the package."""
    with changing(repository) as current:
        drop_workflow(current, State.CLAIMED)
        current.package = package
        audit.record(user, "claim-listing", current, package=package)


def set_blocked(repository: Repository, blocked: bool, user: User | None, reason: str = "") -> bool:
    """False if it was so already."""
    with changing(repository) as current:
        if current.blocked == blocked:
            return False
        current.blocked = blocked
        audit.record(user, "block" if blocked else "unblock", current, reason)
    return True


@contextmanager
def changing(repository: Repository) -> Iterator[Repository]:
    """Reloads it under the revision's lock, so that no change undoes another, and saves it."""
    with Revision.advancing() as revision:
        repository.refresh_from_db(fields=[it.attname for it in Repository._meta.concrete_fields])
        yield repository
        repository.publish_change(revision)


def drop_workflow(repository: Repository, state: State) -> None:
    """Forget all that came from its files. Call inside `changing`."""
    blank = Repository()
    for field in _WORKFLOW_FIELDS:
        setattr(repository, field, getattr(blank, field))
    repository.state = state
    repository.files.all().delete()
