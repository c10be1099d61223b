"""A draft, shown to its author alone as the page that it would become."""

from pathlib import PurePosixPath
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from marketplace.core.base.findings import Finding, InvalidPackage
from marketplace.site.accounts.rights import Actor
from marketplace.site.artwork.store import draw
from marketplace.site.common.policy import sandboxed
from marketplace.site.pages.package.files import IMAGE_TYPES
from marketplace.site.pages.package.overview import draft_context
from marketplace.site.pages.publishing.upload import form_page, refused
from marketplace.site.publishing import pipeline, releases
from marketplace.site.publishing.models import Draft, DraftFile, DraftQuerySet


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def draft_page(request: HttpRequest, draft_id: UUID) -> HttpResponse:
    draft = _own_drafts(request).filter(pk=draft_id).first()
    if draft is None:
        gone = "That preview has expired, or was already published or discarded."
        return form_page(request, 404, problem=gone)
    if "discard" in request.POST:
        draft.delete()
        return redirect("publish")
    try:
        return _confirm(request, draft) if request.method == "POST" else _preview(request, draft)
    except (InvalidPackage, PermissionDenied, pipeline.VersionExists) as refusal:
        return refused(request, refusal)


@require_safe
def draft_card(request: HttpRequest, draft_id: UUID) -> HttpResponse:
    draft = get_object_or_404(_own_drafts(request), pk=draft_id)
    version = pipeline.draft(draft.checked(), draft.namespace)
    return HttpResponse(draw(version).card, content_type="image/png")


@require_safe
@sandboxed
def draft_file(request: HttpRequest, draft_id: UUID, path: str) -> HttpResponse:
    draft = get_object_or_404(_own_drafts(request), pk=draft_id)
    file = get_object_or_404(DraftFile, draft=draft, path=path)
    kind = IMAGE_TYPES.get(PurePosixPath(path).suffix.lower(), "text/plain; charset=utf-8")
    return HttpResponse(bytes(file.content), content_type=kind)


def _own_drafts(request: HttpRequest) -> DraftQuerySet:
    return Draft.objects.live().filter(user=request.user.pk or 0)


def _preview(request: HttpRequest, draft: Draft) -> HttpResponse:
    checked = draft.checked()
    version = pipeline.draft(checked, draft.namespace, draft.origin)
    # The README's images and links lead to a version that does not exist yet.
    for route in ("raw", "files"):
        stored, drafted = f"{version.get_absolute_url()}/{route}", f"{draft.get_absolute_url()}/raw"
        version.readme_html = version.readme_html.replace(f'="{stored}/', f'="{drafted}/')
    findings = [Finding(**finding) for finding in draft.warnings]
    context = draft_context(version, checked) | {"waiting": draft, "findings": findings}
    return render(request, "pages/publishing/preview.html", context)


def _confirm(request: HttpRequest, draft: Draft) -> HttpResponse:
    actor = Actor(draft.user)
    version = releases.release(actor, draft.checked(), draft.namespace.name, draft.origin)
    draft.delete()
    messages.success(request, f"Published {version}.")
    return redirect(version)
