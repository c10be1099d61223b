"""Tags and filters that every template has. They only format: views run the queries."""

import re
import shlex
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from marketplace import resources
from marketplace.core.base import text
from marketplace.core.decks import names
from marketplace.core.decks.manifest import is_vendored
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.models.package import path_of
from marketplace.site.catalog.source_links import Workflow
from marketplace.site.common import access, links
from marketplace.site.pages.package import diffs

register = template.Library()
register.filter("vendored", is_vendored)

TAGLINE = (
    "Find a Sandcastle agent workflow or a Jennifer deck, see what it will run on your machine, "
    "and install it with one command."
)


@register.inclusion_tag("pages/parts/meta.html", takes_context=True)
def meta(
    context: Context,
    title: str,
    description: str = TAGLINE,
    image: str = "",
    canonical: str = "",
    index: bool = True,
) -> dict[str, Any]:
    """The page's title, and what link previews and search engines read."""
    tags = {"title": title, "description": description, "index": index}
    # The 400 and 500 pages have no request that can be trusted.
    if (request := context.get("request")) and not context.get("is_stranger"):
        path = canonical or request.get_full_path().partition("?")[0]
        image = image or links.path_to("home_card")
        tags |= {"url": links.absolute(request, path), "image": links.absolute(request, image)}
    return tags


@register.simple_tag(takes_context=True)
def absolute(context: Context, path: str) -> str:
    return links.absolute(context["request"], path)


@register.simple_tag(takes_context=True)
def install_command(context: Context, path: str) -> str:
    return links.install_command(context["request"], path)


@register.simple_tag(takes_context=True)
def cli_source(context: Context) -> str:
    """What to give pipx or uv, quoted for a shell."""
    path = access.shareable(links.path_to("wheel"))
    return shlex.quote(settings.CLI_SOURCE or absolute(context, path))


@register.simple_tag
def comparison_limits() -> str:
    return diffs.LIMITS


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """An icon of `static/icons/`, inline so that it takes the colour of its text."""
    source = (resources.STATIC / "icons" / f"{name}.svg").read_text()
    shapes = re.sub(r"(?s)^.*?<svg.*?>|</svg>|\n *", "", source)
    return format_html(
        '<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">{}</svg>', mark_safe(shapes)
    )


@register.filter
def escape_controls(value: object) -> str:
    return text.escape_controls(str(value))


@register.filter
def url(subject: Package | Version, name: str) -> str:
    """The named URL of a package or a version, as in `version|url:"report"`."""
    return subject.url(name)


@register.filter
def file_url(workflow: Workflow, path: str) -> str:
    return workflow.file_url(path)


@register.filter
def tag_url(tag: str) -> str:
    return links.path_to("tag", tag)


@register.filter
def import_line(name: str) -> str:
    return names.import_line(name)


@register.filter
def deck_url(name: str) -> str:
    return path_of(DECK.name, name)


@register.filter
def table(manifest: dict[str, Any], key: str) -> list[tuple[str, str]]:
    """A manifest table's sorted rows. Dot lookup fails on "dev-decks", or on a key "items"."""
    return sorted(manifest[key].items())
