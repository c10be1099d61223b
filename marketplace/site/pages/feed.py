"""The newest releases, as Atom."""

from django.http import HttpRequest, HttpResponse
from django.utils.feedgenerator import Atom1Feed
from django.utils.html import escape

from marketplace.core.base.text import escape_controls
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.status import status_of
from marketplace.site.common.caching import public
from marketplace.site.common.links import absolute

ENTRIES = 50


@public
def feed(request: HttpRequest) -> HttpResponse:
    atom = Atom1Feed(
        title="Sandmarket: new releases",
        link=absolute(request, "/"),
        description="",
        feed_url=absolute(request, "/feed.atom"),
    )
    releases = Version.objects.filter(package__is_listed=True, yanked=False, blocked=False)
    for version in releases.brief().select_related("package").order_by("-created_at")[:ENTRIES]:
        url = absolute(request, version.get_absolute_url())
        status = status_of(version)
        summary = " ".join([*status.warnings, version.description])
        atom.add_item(
            title=escape_controls(status.marked(f"{version.name} {version.number}")),
            link=url,
            unique_id=url,
            description=escape(escape_controls(summary)),  # Django marks a summary as HTML
            author_name=version.package.author,
            pubdate=version.created_at,
            updateddate=version.created_at,
            categories=version.tags,
        )
    return HttpResponse(atom.writeString("utf-8"), content_type=atom.content_type)
