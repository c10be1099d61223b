"""Keeping a checked package until its author confirms or discards it."""

from dataclasses import replace
from datetime import timedelta

import msgspec
from django.db import transaction
from django.utils import timezone

from marketplace.core.base import limits
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.catalog.derived import code_version
from marketplace.site.publishing import quotas
from marketplace.site.publishing.models import Draft, DraftBlob
from marketplace.site.publishing.preparing import Prepared


@transaction.atomic
def keep_draft(user: User, prepared: Prepared, namespace: Namespace) -> Draft:
    """Expired drafts go, and so do the author's oldest past the limit."""
    quotas.lock(user)
    newest = Draft.objects.filter(user=user).order_by("-expires_at").values_list("pk", flat=True)
    Draft.objects.filter(pk__in=list(newest[limits.DRAFTS_PER_ACCOUNT - 1 :])).delete()
    Draft.objects.filter(expires_at__lte=timezone.now()).delete()
    size = quotas.size_of(prepared)
    quotas.require_room(user, size)
    draft = Draft.objects.create(
        user=user,
        namespace=namespace,
        checked=msgspec.to_builtins(replace(prepared, contents={})),
        checked_by=code_version(),
        size=size,
        expires_at=timezone.now() + timedelta(minutes=limits.DRAFT_MINUTES),
    )
    DraftBlob.objects.bulk_create(
        DraftBlob(draft=draft, sha256=sha256, **packed._asdict())
        for sha256, packed in prepared.contents.items()
    )
    return draft


def prepared_of(draft: Draft) -> Prepared:
    """Without its contents."""
    return msgspec.convert(draft.checked, Prepared)


def with_contents(draft: Draft) -> Prepared:
    contents = {blob.sha256: blob.packed for blob in draft.blobs.all()}
    return replace(prepared_of(draft), contents=contents)
