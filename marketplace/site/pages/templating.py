"""The functions and filters that every template has. They only format: views run the queries."""

import re
import shlex
from collections.abc import MutableMapping, Sequence
from functools import cache
from typing import Any

import jinja2
from allauth.socialaccount.templatetags import socialaccount
from django.conf import settings
from django.contrib.humanize.templatetags.humanize import naturaltime
from django.http import HttpRequest
from django.template import defaultfilters
from django.templatetags.static import static
from django_htmx.jinja import htmx_script
from markupsafe import Markup

from marketplace import resources
from marketplace.core.base.status import Notice
from marketplace.core.base.text import escape_controls
from marketplace.core.decks.manifest import is_vendored
from marketplace.core.decks.names import import_line
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import path_of
from marketplace.site.catalog.status import status_of
from marketplace.site.common import access, links
from marketplace.site.pages.package import diffs

TAGLINE = (
    "Find a Sandcastle agent workflow or a Jennifer deck, see what it will run on your machine, "
    "and install it with one command."
)


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each include and import walks through them, which is slow in Jinja's `ChainMap`."""
        return {**self.globals, **(d or {})}


def environment(**options: Any) -> jinja2.Environment:
    """Django's backend gives the options, which turn autoescaping on."""
    env = _Environment(keep_trailing_newline=True, **options)
    env.globals.update(
        COMPARISON_LIMITS=diffs.LIMITS,
        STATIC_URL=settings.STATIC_URL,
        TAGLINE=TAGLINE,
        absolute=links.absolute,
        add_command=links.add_command,
        cli_source=cli_source,
        deck_url=lambda name: path_of(DECK.name, name),
        htmx_script=cache(htmx_script),
        import_line=import_line,
        install_command=links.install_command,
        is_vendored=is_vendored,
        notices_of=notices_of,
        provider_login_url=provider_login_url,
        querystring=querystring,
        status_of=status_of,
        url=links.path_to,
        version_title=version_title,
    )
    # Jinja applies a filter to a constant once, as it compiles. So `icon` and `static` are filters.
    env.filters.update(
        capfirst=defaultfilters.capfirst,
        day=lambda time: f"{time.day} {time:%b %Y}",
        escape_controls=lambda value: escape_controls(str(value)),
        filesizeformat=defaultfilters.filesizeformat,
        icon=icon,
        intcomma="{:,}".format,
        naturaltime=naturaltime,
        pluralize=defaultfilters.pluralize,
        static=static,
        timeuntil=defaultfilters.timeuntil_filter,
        truncatechars=defaultfilters.truncatechars,
    )
    return env


@cache
def icon(name: str) -> Markup:
    """An icon of `static/icons/`, inline so that it takes the colour of its text."""
    source = (resources.STATIC / "icons" / f"{name}.svg").read_text()
    shapes = re.sub(r"(?s)^.*?<svg.*?>|</svg>|\n *", "", source)
    return Markup(f'<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{shapes}</svg>')


def cli_source(request: HttpRequest) -> str:
    """What to give pipx or uv, quoted for a shell."""
    path = access.shareable(links.path_to("wheel"))
    return shlex.quote(settings.CLI_SOURCE or links.absolute(request, path))


def provider_login_url(request: HttpRequest, provider: str, **parameters: str) -> str:
    return str(socialaccount.provider_login_url({"request": request}, provider, **parameters))


def querystring(request: HttpRequest, **changes: object) -> str:
    """The request's own, with these parameters set. None removes one."""
    query = request.GET.copy()
    for name, value in changes.items():
        query.setlist(name, [] if value is None else [str(value)])
    return f"?{encoded}" if (encoded := query.urlencode()) else ""


def notices_of(package: Package, versions: Sequence[Version]) -> list[Notice]:
    """Those of the versions, then the package's, each once."""
    own = status_of(package)
    statuses = [status_of(version) for version in versions] or [own]
    notices = [notice for status in statuses for notice in status.version_notices]
    return list(dict.fromkeys([*notices, *own.package_notices]))


def version_title(version: Version, is_pinned: bool) -> str:
    """The number is left out only where the page stands for the whole package."""
    is_numbered = is_pinned or version.yanked or (version.pk and not version.is_latest)
    title = f"{version.name} {version.number}" if is_numbered else version.name
    return status_of(version).marked(title)
