"""The reviewers' queue, and the page on which a version is approved."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from marketplace.core.workflows.summary import NETWORK_HEADING
from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.roles import is_reviewer
from marketplace.site.catalog.derived import bring_up_to_date
from marketplace.site.catalog.lookup import find_version
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.runs import runs_context
from marketplace.site.moderation import approval
from marketplace.site.moderation.models import REASON_CHARACTERS
from marketplace.site.pages.choices import pager
from marketplace.site.pages.package.diffs import file_diffs
from marketplace.site.pages.package.versions import comparison_context

QUEUE_PER_PAGE = 50


class DecisionForm(forms.Form):
    action = forms.ChoiceField(choices={"approve": "Approve", "withhold": "Withhold approval"})
    note = forms.CharField(
        label="Note (optional)",
        required=False,
        max_length=REASON_CHARACTERS,
        help_text="Shown with the decision, and kept in the audit log.",
    )


@login_required
@require_safe
def review_queue(request: HttpRequest) -> HttpResponse:
    approval.require_reviewer(Actor.of(request).user)
    paginator = Paginator(approval.waiting(), QUEUE_PER_PAGE)
    page = paginator.get_page(request.GET.get("page"))
    context = {
        "count": paginator.count,
        "versions": page,
        "pages": pager(page.number, paginator.num_pages),
    }
    return render(request, "pages/package/review_queue.html", context)


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def review(request: HttpRequest, kind: str, author: str, slug: str, number: str) -> HttpResponse:
    """Anyone signed in may read it, so that an author sees what was decided and why."""
    user = Actor.of(request).user
    version = find_version(kind, author, slug, number, user)
    form = DecisionForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_bound:
        approval.require_reviewer(user)
    if form.is_valid():
        approves = form.cleaned_data["action"] == "approve"
        decide = approval.approve if approves else approval.withhold
        decide(user, version, form.cleaned_data["note"])
        messages.success(request, f"{version} is {'approved' if approves else 'not approved'}.")
        return redirect(request.path)

    old, may_review = approval.baseline(version), is_reviewer(user)
    context = comparison_context(old, version) if old else _whole_context(version)
    is_left_to_others = may_review and approval.is_left_to_others(user, version)
    context |= {
        "package": version.package,
        "version": version,
        "form": form if may_review else None,
        "is_left_to_others": is_left_to_others,
        "choices": _choices(version, may_approve=not is_left_to_others and not version.yanked),
    }
    status = 400 if form.is_bound else 200
    return render(request, "pages/package/review.html", context, status=status)


def _choices(version: Version, may_approve: bool) -> dict[str, str]:
    """The actions that would change something, with their buttons' labels."""
    if version.approved:
        return {"withhold": "Withdraw approval"}
    choices = {"approve": f"Approve {version.number}"} if may_approve else {}
    return choices if version.reviewed_at else choices | {"withhold": "Decline"}


def _whole_context(version: Version) -> dict[str, Any]:
    """With no approved version to compare it with, all of it is new."""
    bring_up_to_date(version)
    paths = set(version.files.values_list("path", flat=True))
    return runs_context(version, paths) | {
        "new": version,
        "manifest": version.manifest,
        "network_heading": NETWORK_HEADING,
        "diffs": file_diffs(None, version),
    }
