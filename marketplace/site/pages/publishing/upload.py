"""/publish: how publishing works, and the form that makes a draft."""

from typing import Any

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods

from marketplace.core.base import limits
from marketplace.core.base.archives import check_packed_size
from marketplace.core.base.findings import InvalidPackage
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor
from marketplace.site.common.bodies import body_size
from marketplace.site.pages.publishing.forms import ArchiveForm, RepositoryForm, SourceForm
from marketplace.site.publishing import releases
from marketplace.site.publishing.models import Draft
from marketplace.site.publishing.pipeline import VersionExists
from marketplace.site.publishing.repositories import Busy

_OTHER_FIELDS_BYTES = 64 * limits.KIB


@csrf_exempt  # until `_submit`: that check would first copy an upload of any size to disk
@require_http_methods(["GET", "HEAD", "POST"])
def publish_page(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return form_page(request)
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    try:
        check_packed_size(body_size(request) - _OTHER_FIELDS_BYTES)
    except InvalidPackage as refusal:
        return form_page(request, 413, findings=refusal.findings)
    return _submit(request, request.user)


def form_page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    if request.user.is_authenticated:
        context.setdefault("archive_form", ArchiveForm(request.user))
        context.setdefault("repository_form", RepositoryForm(request.user))
    context["takes_repositories"] = bool(settings.GIT_HOSTS)
    return render(request, "pages/publishing/publish.html", context, status=status)


def refused(request: HttpRequest, refusal: Exception, **context: Any) -> HttpResponse:
    if isinstance(refusal, InvalidPackage):
        return form_page(request, releases.status_of(refusal), findings=refusal.findings, **context)
    if isinstance(refusal, Busy):
        response = form_page(request, 429, problem=f"{refusal} Try again shortly.", **context)
        response["Retry-After"] = refusal.retry_after
        return response
    status = 409 if isinstance(refusal, VersionExists) else 403
    return form_page(request, status, problem=str(refusal), **context)


@csrf_protect
def _submit(request: HttpRequest, user: User) -> HttpResponse:
    form: SourceForm
    if "repository" in request.POST:
        name, form = "repository_form", RepositoryForm(user, request.POST)
    else:
        name, form = "archive_form", ArchiveForm(user, request.POST, request.FILES)
    filled: dict[str, Any] = {name: form}
    if not form.is_valid():
        return form_page(request, 422, **filled)
    actor = Actor(user)
    releases.count_attempt(actor)
    try:
        checked, origin = form.read()
        namespace = releases.destination(actor, checked, form.cleaned_data["author"])
    except (InvalidPackage, PermissionDenied, VersionExists, Busy) as refusal:
        return refused(request, refusal, **filled)
    return redirect(Draft.objects.keep(user, checked, namespace, origin))
