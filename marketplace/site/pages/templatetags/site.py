"""Tags and filters that every template has."""

import re
from functools import cache
from typing import Any
from urllib.parse import quote

from django import template
from django.template import Context
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from marketplace import resources
from marketplace.core.base import text
from marketplace.site.catalog.models import Version
from marketplace.site.common import links

register = template.Library()

TAGLINE = (
    "Find a Sandcastle agent workflow or a Jennifer deck, see what it will run on your machine, "
    "and install it with one command."
)


@register.inclusion_tag("pages/parts/meta.html", takes_context=True)
def meta(
    context: Context,
    title: str,
    description: str = TAGLINE,
    image: str = "/cards/home.png",
    canonical: str = "",
    index: bool = True,
) -> dict[str, Any]:
    """The page's title, and what link previews and search engines read."""
    tags = {"title": title, "description": description, "index": index}
    # The 400 and 500 pages have no request that can be trusted.
    if request := context.get("request"):
        path = canonical or request.get_full_path().partition("?")[0]
        tags |= {"url": links.absolute(request, path), "image": links.absolute(request, image)}
    return tags


@register.simple_tag(takes_context=True)
def absolute(context: Context, path: str) -> str:
    return links.absolute(context["request"], path)


@register.simple_tag(takes_context=True)
def install_command(context: Context, path: str) -> str:
    return links.install_command(context["request"], path)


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
def tag_url(tag: str) -> str:
    return f"/tags/{quote(tag)}"


@register.filter
def file_url(version: Version, path: str) -> str:
    return version.file_url(path)
