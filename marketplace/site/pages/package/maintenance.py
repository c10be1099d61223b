"""A package's settings, for its owners, and the form on which anyone can report it."""

from urllib.parse import urlsplit

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from marketplace.core.base import limits
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.lookup import find_package, find_version, version_of
from marketplace.site.catalog.models import Package, Version
from marketplace.site.common.links import absolute
from marketplace.site.common.rates import HOUR, client_address, spend
from marketplace.site.common.refusals import Conflict
from marketplace.site.indexing.models import Repository
from marketplace.site.moderation import actions, log
from marketplace.site.pages.package.forms import DeprecateForm, ReportForm, YankForm

HISTORY_SHOWN = 20
CONFIRMATIONS = {
    "yank": "Version {version} is yanked. Installs that pin it keep working.",
    "unyank": "Version {version} is restored.",
    "deprecate": "The package is deprecated.",
    "undeprecate": "The package is no longer deprecated.",
    "unlist": "The package is unlisted.",
    "relist": "The package is listed again.",
}


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def package_settings(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug, request.user)
    actor = Actor.of(request)
    actions.require_maintainer(actor, package)

    action = request.POST.get("action")
    yank = YankForm(package, request.POST if action == "yank" else None)
    hosts = [request.get_host().lower(), urlsplit(absolute(request, "")).netloc.lower()]
    deprecate = DeprecateForm(package, hosts, request.POST if action == "deprecate" else None)
    if request.method == "POST" and not yank.errors and not deprecate.errors:
        if action == "yank":
            actions.yank(actor, **yank.cleaned_data)
        elif action == "deprecate":
            try:
                actions.deprecate(actor, package, **deprecate.cleaned_data)
            except Conflict as circle:
                deprecate.add_error("successor", str(circle))
        else:
            _apply_action(actor, package, request.POST)
        if not deprecate.errors:
            version = request.POST.get("version")
            messages.success(request, CONFIRMATIONS[action or ""].format(version=version))
            return redirect(request.path)

    context = {
        "package": package,
        "yank": yank,
        "deprecate": deprecate,
        "yanked": package.versions.visible_to(actor.user)
        .filter(yanked=True)
        .brief()
        .newest_first(),
        "history": log.history(actor.user, package, HISTORY_SHOWN),
    }
    return render(request, "pages/package/settings.html", context)


def _apply_action(actor: Actor, package: Package, data: QueryDict) -> None:
    match data.get("action"):
        case "unyank":
            actions.unyank(actor, version_of(package, data.get("version", ""), actor.user))
        case "undeprecate":
            actions.undeprecate(actor, package)
        case "unlist" | "relist" as action:
            actions.set_unlisted(actor, package, action == "unlist")
        case _:
            raise BadRequest("No such action.")


@require_http_methods(["GET", "HEAD", "POST"])
def report(request: HttpRequest, kind: str, author: str, slug: str, number: str) -> HttpResponse:
    return report_page(request, find_version(kind, author, slug, number, request.user))


def report_page(request: HttpRequest, version: Version | Repository) -> HttpResponse:
    """No account is needed: sign-ups may be closed."""
    form = ReportForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        spend("report", client_address(request), limits.REPORTS_PER_HOUR, HOUR)
        reporter = request.user if isinstance(request.user, User) else None
        actions.file_report(reporter, version, **form.cleaned_data)
        return redirect(f"{request.path}?sent")
    context = {"version": version, "form": form, "sent": "sent" in request.GET}
    return render(request, "pages/package/report.html", context)
