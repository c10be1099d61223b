"""The dashboard: a user's packages, teams and tokens, and approving a CLI's login."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from marketplace.site.accounts import devices, namespaces
from marketplace.site.accounts.models import Token, User
from marketplace.site.accounts.rights import Actor, require_owner, require_primary_owner
from marketplace.site.catalog.models import Package
from marketplace.site.common import rates
from marketplace.site.common.refusals import Conflict
from marketplace.site.pages.accounts.forms import OwnerForm, TeamForm, TokenForm
from marketplace.site.pages.choices import pager
from marketplace.site.pages.package.stars import rows_of

ROWS = 20
TOKENS_PER_HOUR = 100
TOKEN_LIMITS_SUGGESTED = 200
DEVICE_CODES_PER_HOUR = 120  # far too few to guess one


@require_safe
@never_cache
@login_required
def dashboard(request: HttpRequest) -> HttpResponse:
    user = Actor.of(request).user
    # Page through ids, which the index covers, so that a deep page costs no more than the first.
    owned = Package.objects.filter(namespace__in=user.namespaces.all())
    lists: dict[str, QuerySet[Any]] = {
        "packages": owned.order_by("-updated_at", "-pk").values_list("pk", flat=True),
        "namespaces": user.namespaces.prefetch_related("owners").order_by("-kind", "name"),
        "tokens": user.tokens.filter(revoked_at=None).select_related("namespace").order_by("-pk"),
    }
    context = {name: _paged(request, name, rows) for name, rows in lists.items()}
    context["packages"]["rows"] = rows_of(list(context["packages"]["rows"]))
    return render(request, "pages/accounts/dashboard.html", context)


def _paged(request: HttpRequest, name: str, rows: QuerySet[Any]) -> dict[str, Any]:
    """One page of a list. Each list on a page has its own query parameter, `name`."""
    page = Paginator(rows, ROWS).get_page(request.GET.get(name))
    links = pager(page.number, page.paginator.num_pages, lambda n: f"?{name}={n}#{name.title()}")
    return {"rows": page, "total": page.paginator.count, "pages": links}


@never_cache
@login_required
def new_token(request: HttpRequest) -> HttpResponse:
    user = Actor.of(request).user
    form = TokenForm(user, request.POST if request.method == "POST" else None)
    if form.is_valid():
        rates.spend("token", user.pk, TOKENS_PER_HOUR, rates.HOUR)
        # No redirect: the secret would have to wait somewhere, such as in the session.
        context = {"secret": form.save(), "name": form.cleaned_data["name"]}
        return render(request, "pages/accounts/token_made.html", context)
    names = user.namespaces.order_by("name").values_list("name", flat=True)
    packages = Package.objects.filter(namespace__owners=user).order_by("-updated_at")
    limits = [
        *names[:TOKEN_LIMITS_SUGGESTED],
        *packages.values_list("handle", flat=True)[:TOKEN_LIMITS_SUGGESTED],
    ]
    return render(request, "pages/accounts/new_token.html", {"form": form, "limits": limits})


@require_POST
@login_required(redirect_field_name=None)
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    found = Token.objects.filter(user=Actor.of(request).user, pk=number)
    token = get_object_or_404(found)
    found.revoke(by=Actor.of(request).user)
    messages.success(request, f"“{token.name}” is revoked.")
    return redirect("dashboard")


@login_required
def new_team(request: HttpRequest) -> HttpResponse:
    form = TeamForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            namespace = namespaces.claim_namespace(Actor.of(request), form.cleaned_data["name"])
        except (ValueError, Conflict) as problem:
            form.add_error("name", str(problem))
        else:
            messages.success(request, f"The team {namespace} is yours.")
            return redirect("owners", namespace.name)
    return render(request, "pages/accounts/new_team.html", {"form": form})


@login_required
def owners(request: HttpRequest, name: str) -> HttpResponse:
    actor = Actor.of(request)
    adding = request.method == "POST"
    namespace = require_primary_owner(actor, name) if adding else require_owner(actor, name)
    form = OwnerForm(request.POST if adding else None, label_suffix="")
    if form.is_valid():
        user = form.cleaned_data["username"]
        namespaces.add_owner(actor, name, user)
        messages.success(request, f"{user} is an owner of {namespace}.")
        return redirect("owners", name)
    context = {
        "namespace": namespace,
        "owners": _paged(request, "owners", namespace.owners.order_by("username")),
        "is_primary": namespace.primary_owner_id == actor.user.pk,
        "form": form,
    }
    return render(request, "pages/accounts/owners.html", context)


@require_POST
@login_required(redirect_field_name=None)
def remove_owner(request: HttpRequest, name: str, number: int) -> HttpResponse:
    actor = Actor.of(request)
    try:
        if number == actor.user.pk:
            messages.success(request, f"You have left {namespaces.leave_namespace(actor, name)}.")
            return redirect("dashboard")
        user = get_object_or_404(User, pk=number, namespaces=require_primary_owner(actor, name))
        namespaces.remove_owner(actor, name, user)
        messages.success(request, f"{user} is no longer an owner of {name}.")
    except Conflict as problem:
        messages.error(request, str(problem))
    return redirect("owners", name)


@never_cache
@login_required
def device(request: HttpRequest) -> HttpResponse:
    """Ask for the code, show it for confirmation, then take the answer by POST."""
    user = Actor.of(request).user
    code = request.POST.get("code") or request.GET.get("code", "")
    if not code:
        return render(request, "pages/accounts/device_code.html")
    rates.spend("device-guess", user.pk, DEVICE_CODES_PER_HOUR, rates.HOUR)
    if answer := request.POST.get("answer"):
        approve = answer == "approve"
        if devices.decide(code, user, approve):
            return render(request, "pages/accounts/device_done.html", {"approved": approve})
    elif waiting := devices.waiting(code).first():
        return render(request, "pages/accounts/device_confirm.html", {"device": waiting})
    return render(request, "pages/accounts/device_code.html", {"unknown": True}, status=404)
