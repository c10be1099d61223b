"""Publishing from the browser: the form makes a draft, which its author previews and confirms."""

from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_http_methods, require_safe

from marketplace.core.base import limits
from marketplace.core.base.archives import check_packed_size
from marketplace.core.base.findings import InvalidPackage
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.store import draw
from marketplace.site.common.csp import sandboxed
from marketplace.site.common.http import body_size
from marketplace.site.common.refusals import Conflict, http_headers, http_status
from marketplace.site.common.turns import Busy
from marketplace.site.pages.indexed.owners import finish_claim
from marketplace.site.pages.package.files import image_type, url_prefix
from marketplace.site.pages.package.overview import draft_context
from marketplace.site.pages.publishing.forms import ArchiveForm, RepositoryForm, SourceForm
from marketplace.site.publishing import pipeline, releases
from marketplace.site.publishing.drafts import keep_draft, prepared_of, with_contents
from marketplace.site.publishing.models import Draft
from marketplace.site.publishing.quotas import live_drafts

_OTHER_FIELDS_BYTES = 64 * limits.KIB
_SHOWN_ON_FORM = (InvalidPackage, PermissionDenied, Conflict, Busy)


@csrf_exempt  # `_submit` checks CSRF, after the size: the check copies the upload to disk
@never_cache  # so that Back gives a fresh form, which fetches the repository again
@require_http_methods(["GET", "HEAD", "POST"])
def publish_page(request: HttpRequest) -> HttpResponse:
    if request.method != "POST":
        return _form_page(request)
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    try:
        check_packed_size(body_size(request) - _OTHER_FIELDS_BYTES)
    except InvalidPackage as refusal:
        return _refused(request, refusal)
    return _submit(request, request.user)


def _form_page(request: HttpRequest, status: int = 200, **context: Any) -> HttpResponse:
    if request.user.is_authenticated:
        context.setdefault("archive_form", ArchiveForm(request.user))
        context.setdefault("repository_form", RepositoryForm(request.user))
    context["takes_repositories"] = bool(settings.GIT_HOSTS)
    return render(request, "pages/publishing/publish.html", context, status=status)


def _refused(request: HttpRequest, refusal: Exception, **context: Any) -> HttpResponse:
    if isinstance(refusal, InvalidPackage):
        context["findings"] = refusal.findings
    elif isinstance(refusal, Busy):
        context["problem"] = f"{refusal} Try again shortly."
    else:
        context["problem"] = str(refusal)
    response = _form_page(request, http_status(refusal), **context)
    for name, value in http_headers(refusal).items():
        response[name] = value
    return response


@csrf_protect
def _submit(request: HttpRequest, user: User) -> HttpResponse:
    form: SourceForm
    if "repository" in request.POST:
        name, form = "repository_form", RepositoryForm(user, request.POST)
    else:
        name, form = "archive_form", ArchiveForm(user, request.POST, request.FILES)
    filled: dict[str, Any] = {name: form}
    if not form.is_valid():
        return _form_page(request, 422, **filled)
    releases.count_attempt(Actor(user))
    try:
        return redirect(keep_draft(user, *form.read()))
    except _SHOWN_ON_FORM as refusal:
        return _refused(request, refusal, **filled)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def draft_page(request: HttpRequest, draft_id: UUID) -> HttpResponse:
    draft = _own_drafts(request).filter(pk=draft_id).first()
    if draft is None:
        gone = "That preview has expired, or was already published or discarded."
        return _form_page(request, 404, problem=gone)
    if "discard" in request.POST:
        draft.delete()
        return redirect("publish")
    try:
        return _confirm(request, draft) if request.method == "POST" else _preview(request, draft)
    except _SHOWN_ON_FORM as refusal:
        return _refused(request, refusal)


@require_safe
def draft_card(request: HttpRequest, draft_id: UUID) -> HttpResponse:
    draft = get_object_or_404(_own_drafts(request), pk=draft_id)
    version = pipeline.draft(prepared_of(draft), draft.namespace)
    return HttpResponse(draw(version).card, content_type="image/png")


@require_safe
@sandboxed
def draft_file(request: HttpRequest, draft_id: UUID, path: str) -> HttpResponse:
    draft = get_object_or_404(_own_drafts(request), pk=draft_id)
    checksums = {file.path: file.sha256 for file in prepared_of(draft).files}
    blob = get_object_or_404(draft.blobs.all(), sha256=checksums.get(path, ""))
    content_type = image_type(path) or "text/plain; charset=utf-8"
    return HttpResponse(blob.packed.content, content_type=content_type)


def _own_drafts(request: HttpRequest) -> QuerySet[Draft]:
    return live_drafts().filter(user=request.user.pk or 0)


def _preview(request: HttpRequest, draft: Draft) -> HttpResponse:
    prepared = prepared_of(draft)
    version = pipeline.draft(prepared, draft.namespace)
    # The README links to files of a version that does not exist yet: point it at the draft's.
    drafted = url_prefix(lambda path: reverse("draft_file", args=[draft.pk, path]))
    for stored in map(url_prefix, (version.raw_url, version.file_url)):
        version.readme_html = version.readme_html.replace(f'="{stored}', f'="{drafted}')
    files = [(file.path, file.size, file.installed) for file in prepared.files]
    context = draft_context(request, version, files)
    context |= {"waiting": draft, "findings": prepared.warnings}
    return render(request, "pages/publishing/preview.html", context)


def _confirm(request: HttpRequest, draft: Draft) -> HttpResponse:
    actor = Actor(draft.user)
    version = releases.release(actor, with_contents(draft), draft.namespace, draft.pk)
    finish_claim(request, draft, version.package)
    draft.delete()
    messages.success(request, f"Published {version}.")
    return redirect(version)
