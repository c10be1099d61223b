"""What has changed since a revision, indexed repositories included. The response cache asks."""

from marketplace.site.catalog import changes
from marketplace.site.common.revision import Changes, RevisionId
from marketplace.site.indexing.models import Repository


def subject_of(repository_id: int) -> str:
    """Not its handle, which a rename changes."""
    return f"repository:{repository_id}"


def changes_since(known: RevisionId | None) -> Changes:
    now, subjects = changes.changes_since(known)
    if not known or now == known or subjects is None:
        return Changes(now, subjects)
    changed = Repository.objects.filter(revision__gt=known.number).values_list("pk", "revision")
    rows = list(changed[: changes.MOST_LISTED + 1])
    if len(rows) > changes.MOST_LISTED:
        return Changes(now, None)
    return Changes(now, subjects | {subject_of(pk): revision for pk, revision in rows})
