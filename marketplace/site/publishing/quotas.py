"""How much each account may store."""

import json
from uuid import UUID

from django.db.models import QuerySet, Sum
from django.utils import timezone

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage, error
from marketplace.site.accounts.models import User
from marketplace.site.catalog.derived import code_version
from marketplace.site.publishing.models import Draft, Quota
from marketplace.site.publishing.preparing import Prepared

_ARTWORK_BYTES = 64 * limits.KIB  # allowed for a version's card and diagram
_FILE_ROW_BYTES = 256  # besides its path


def size_of(prepared: Prepared, already_stored: set[str] | None = None) -> int:
    """The bytes that storing it adds."""
    new = prepared.contents.keys() - (already_stored or set())
    return (
        sum(len(prepared.contents[sha256].stored) for sha256 in new)
        + sum(_FILE_ROW_BYTES + len(file.path) for file in prepared.files)
        + len(json.dumps(prepared.fields))
        + _ARTWORK_BYTES
    )


def live_drafts() -> QuerySet[Draft]:
    """An upgrade ends a draft too, since today's checks have not seen it."""
    return Draft.objects.filter(expires_at__gt=timezone.now(), checked_by=code_version())


def used(user: User, *, but: UUID | None = None) -> tuple[int, int]:
    """The bytes that the account holds, without the draft `but`, and the most that it may."""
    quota = Quota.objects.filter(user=user).first() or Quota()
    drafts = live_drafts().filter(user=user).exclude(pk__in=[but] if but else [])
    in_drafts = drafts.aggregate(total=Sum("size"))["total"] or 0
    limit = limits.STORAGE_BYTES if quota.limit is None else quota.limit
    return quota.published + in_drafts, limit


def require_room(user: User, size: int, *, but: UUID | None = None) -> None:
    held, limit = used(user, but=but)
    if held + max(size, _ARTWORK_BYTES) > limit:
        message = (
            f"{user.username} has used {held / limits.MIB:,.1f} MiB of a storage quota of "
            f"{limit // limits.MIB:,} MiB, which leaves no room for this. Discard any previews, "
            "or ask whoever runs this site to raise the quota."
        )
        raise InvalidPackage([error("quota-exceeded", message)])


def lock(user: User) -> Quota:
    """Call in the transaction that stores something, so that two cannot take the same room."""
    return Quota.objects.select_for_update().get_or_create(user=user)[0]


def charge(user: User, size: int, *, but: UUID | None = None) -> None:
    """Call in the transaction that stores a version."""
    quota = lock(user)
    require_room(user, size, but=but)
    quota.published += size
    quota.save(update_fields=["published"])
