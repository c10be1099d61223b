"""The audit log's page and its exports. Each reader gets their own part."""

from typing import Any

from django import forms
from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from marketplace.site.accounts.rights import Actor
from marketplace.site.accounts.roles import is_moderator
from marketplace.site.moderation import log

PER_PAGE = 50


class PageFilters(log.Filters):
    before = forms.IntegerField(required=False, widget=forms.HiddenInput)  # a record's id

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET, label_suffix="")
        names = dict.fromkeys([*log.action_names(), request.GET.get("action", "")])
        choices = [("", "Any"), *((name, name.capitalize()) for name in names if name)]
        self.fields["action"].widget = forms.Select(choices=choices)


@login_required
@require_safe
@never_cache
def log_page(request: HttpRequest) -> HttpResponse:
    reader, filters = Actor.of(request).user, PageFilters(request)
    context: dict[str, Any] = {"filters": filters, "is_moderator": is_moderator(reader)}
    if filters.is_valid():
        readable = log.records_for(reader)
        records = filters.apply(readable)
        before = filters.cleaned_data["before"]
        if before and (last := readable.filter(Q(pk=before)).newest(1)):
            records = records.filter(log.older_than(last[0]))
        found = records.newest(PER_PAGE + 1)
        context |= {"records": found[:PER_PAGE], "has_older": len(found) > PER_PAGE}
    status = 400 if filters.errors else 200
    return render(request, "pages/accounts/audit_log.html", context, status=status)


@login_required
@require_safe
@never_cache
def export(request: HttpRequest, extension: str) -> HttpResponseBase:
    chosen, filters = log.FORMATS.get(extension), log.Filters(request.GET)
    if not chosen:
        raise Http404
    if not filters.is_valid():
        return log_page(request)
    records = filters.apply(log.records_for(Actor.of(request).user))
    name = f"audit-{timezone.now():%Y-%m-%d}.{extension}"
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chosen.export(records), chosen.content_type, headers=headers)
