import shlex

from django import template
from django.conf import settings
from django.template import Context
from django.urls import reverse

from marketplace.site.catalog.models import Version
from marketplace.site.common.links import absolute

register = template.Library()


@register.simple_tag(takes_context=True)
def cli_source(context: Context) -> str:
    """What to give pipx or uv, quoted for a shell."""
    return shlex.quote(settings.CLI_SOURCE or absolute(context["request"], reverse("wheel")))


@register.simple_tag(takes_context=True)
def shadcn_command(context: Context, version: Version, page_path: str) -> str:
    """Empty where shadcn cannot install this version."""
    if not version.pk or version.package.kind != "workflow" or version.shadcn_obstacle:
        return ""
    item_url = absolute(context["request"], f"/r/{page_path.removeprefix('/w/')}.json")
    return shlex.join(["npx", "shadcn@latest", "add", item_url])
