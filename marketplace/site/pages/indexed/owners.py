"""Submitting a repository, and what its owner may do with the listing."""

from io import BytesIO

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from marketplace.core.base import limits
from marketplace.core.base.archives import pack
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.values import GitError
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Package
from marketplace.site.common.rates import HOUR, spend
from marketplace.site.common.refusals import BadInput, Conflict, http_status
from marketplace.site.indexing import actions
from marketplace.site.indexing.checking import draft_files
from marketplace.site.indexing.models import Repository
from marketplace.site.pages.indexed.page import of_listing
from marketplace.site.publishing import releases
from marketplace.site.publishing.checking import check_archive
from marketplace.site.publishing.drafts import keep_draft
from marketplace.site.publishing.github import can_push
from marketplace.site.publishing.models import Draft

_CLAIM = "claim:{}"  # a session key, by draft: the repository whose listing it will replace


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def submit_page(request: HttpRequest) -> HttpResponse:
    text = request.POST.get("repository", "")
    context = {"text": text, "most": limits.URL_CHARACTERS}
    if request.method == "POST":
        user = Actor.of(request).user
        spend("submit", user.pk, limits.SUBMISSIONS_PER_HOUR, HOUR)
        try:
            repository = actions.submit(text[: limits.URL_CHARACTERS], user)
        except BadInput as problem:
            return render(
                request, "pages/indexed/submit.html", context | {"problem": problem}, status=400
            )
        if repository.is_listed:
            return redirect(repository)
        # The same answer whatever is known of it, which may be that it holds a secret.
        context["submitted"] = repository
    return render(request, "pages/indexed/submit.html", context)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
@of_listing
def owner_page(request: HttpRequest, repository: Repository) -> HttpResponse:
    context = {
        "repository": repository,
        "can_verify": repository.address.is_on_github and bool(settings.GITHUB_CLIENT_ID),
    }
    status = 200
    if request.method == "POST":
        try:
            return _act(request, repository)
        except InvalidPackage as refusal:
            context["findings"], status = refusal.findings, http_status(refusal)
        except (PermissionDenied, Conflict, BadInput) as refusal:
            context["problem"], status = refusal, http_status(refusal)
    return render(request, "pages/indexed/owner.html", context, status=status)


def _act(request: HttpRequest, repository: Repository) -> HttpResponse:
    actor, action = Actor.of(request), request.POST.get("action")
    if action not in ("remove", "claim"):
        raise BadInput("Choose whether to claim the listing or to remove it.")
    releases.count_attempt(actor)
    if not can_push(actor.user, repository.address.url, repository.forge_id):
        raise PermissionDenied(
            "GitHub did not confirm that you can push to this repository. "
            "Connect a GitHub account that can, or sign in with it again."
        )
    if action == "remove":
        actions.remove(repository, actor.user)
        messages.success(request, f"Removed {repository}. It will not be listed again.")
        return redirect("home")
    draft = _draft(actor, repository)
    request.session[_CLAIM.format(draft.pk)] = repository.pk
    return redirect(draft)


def _draft(actor: Actor, repository: Repository) -> Draft:
    try:
        archive = pack(draft_files(repository))
    except GitError as problem:
        raise Conflict(str(problem)) from None
    prepared, namespace = check_archive(actor, "", BytesIO(archive), len(archive))
    return keep_draft(actor.user, prepared, namespace)


def finish_claim(request: HttpRequest, draft: Draft, package: Package) -> None:
    """Call it once a draft is published. If it was a claim's, the listing gives way."""
    claimed = request.session.pop(_CLAIM.format(draft.pk), None)
    if claimed and (repository := Repository.objects.listed().filter(pk=claimed).first()):
        actions.claim(repository, package, draft.user)
