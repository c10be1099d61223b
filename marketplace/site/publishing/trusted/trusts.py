"""Adding, renewing and removing trusts. Any owner of the namespace may."""

from django.db import transaction

from marketplace.core.base import limits
from marketplace.site.accounts.rights import Actor, require_owner, require_whole_account
from marketplace.site.catalog.models import Package
from marketplace.site.common import audit
from marketplace.site.common.refusals import Conflict
from marketplace.site.publishing.models import Trust

_TERMS = (
    *("handle", "issuer", "repository", "repository_id", "owner_id"),
    *("workflow", "environment", "refs"),
)


@transaction.atomic
def add_trust(actor: Actor, trust: Trust) -> None:
    """Saves it, unless there is one like it already. Raises Conflict past the limit."""
    _require_right(actor, trust)
    others = Trust.objects.filter(namespace=trust.namespace)
    same = others.filter(**{term: getattr(trust, term) for term in _TERMS}).first()
    if not same and others.count() >= limits.TRUSTS_PER_NAMESPACE:
        raise Conflict(f"A namespace can have {limits.TRUSTS_PER_NAMESPACE} trusts. Remove one.")
    renew_trust(actor, same or trust)


@transaction.atomic
def renew_trust(actor: Actor, trust: Trust) -> None:
    """From now on it rests on the actor's rights. One that is in force is left as it is."""
    _require_right(actor, trust)
    if not Trust.objects.in_force().filter(pk=trust.pk).exists():
        trust.maker, trust.maker_credentials = actor.user, actor.user.credentials_version
        trust.save()
        trust.job_tokens.all().delete()  # those from before it lapsed
        _record(actor, "trust", trust)


@transaction.atomic
def remove_trust(actor: Actor, trust: Trust) -> None:
    _require_right(actor, trust)
    if Trust.objects.filter(pk=trust.pk).delete()[0]:
        _record(actor, "untrust", trust)


def _require_right(actor: Actor, trust: Trust) -> None:
    require_whole_account(actor)
    require_owner(actor, trust.namespace.name)


def _record(actor: Actor, action: str, trust: Trust) -> None:
    terms = [
        f"{trust.repository_url} (id {trust.repository_id}, owner {trust.owner_id})",
        trust.workflow,
        trust.refs or "any ref",
        f"environment {trust.environment}" if trust.environment else "any environment",
    ]
    package = Package.objects.filter(handle=trust.handle).first()
    audit.record(actor.user, action, trust, ", ".join(terms), package)
