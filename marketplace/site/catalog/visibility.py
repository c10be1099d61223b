"""Which packages and versions a viewer may see.

`hiding_flags` decides. The other functions put its answer as a filter, as SQL, or for a loaded row.
Most code reaches it through `visible_to` on either queryset, or through `lookup.py`.
"""

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model, Q

from marketplace.site.accounts.models import User
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.common.caching import keep_no_copy

Viewer = User | AnonymousUser
# The viewer of whatever all visitors share: cached pages, feeds and the search index.
PUBLIC = AnonymousUser()


def hiding_flags(viewer: Viewer) -> tuple[str, ...]:
    """The boolean columns that hide a package or a version from this viewer when set."""
    if is_moderator(viewer):
        keep_no_copy()  # nobody else may be given this response
        return ()
    return ("blocked",)


def visible(viewer: Viewer, prefix: str = "") -> Q:
    """A filter on the row itself, or on a related one, as with the prefix `package__`."""
    return Q(**{prefix + flag: False for flag in hiding_flags(viewer)})


def visible_sql(viewer: Viewer) -> str:
    """The same filter, for plain SQL on one table."""
    return " AND ".join(f"NOT {flag}" for flag in hiding_flags(viewer)) or "TRUE"


def may_see(viewer: Viewer, *rows: Model) -> bool:
    """For loaded rows. Pass a version together with its package."""
    # The public first: asking about a request's user reads the session, which costs a query and
    # makes the response vary by cookie.
    return any(
        not any(getattr(row, flag) for flag in hiding_flags(who) for row in rows)
        for who in (PUBLIC, viewer)
    )
