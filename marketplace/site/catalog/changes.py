"""Which packages have changed since a revision. The response cache follows this."""

from marketplace.site.catalog.decks import dependants_subject
from marketplace.site.catalog.models import Dependency, Package
from marketplace.site.common.revision import Changes, Revision, RevisionId

MOST_LISTED = 5_000


def changes_since(known: RevisionId | None) -> Changes:
    now = Revision.current()
    if now == known:
        return Changes(now, {})
    if not known or known.epoch != now.epoch or known.number > now.number:
        return Changes(now, None)
    changed = Package.objects.filter(revision__gt=known.number)
    subjects = dict(changed.values_list("handle", "revision")[: MOST_LISTED + 1])
    if len(subjects) > MOST_LISTED:
        return Changes(now, None)
    # Of every version, since the latest may have dropped a requirement.
    required = Dependency.objects.filter(direct=True, version__package__in=changed)
    rows = required.values_list("name", "version__package__revision").distinct()
    for name, revision in rows.order_by("version__package__revision"):
        subjects[dependants_subject(name)] = revision
    return Changes(now, subjects)
