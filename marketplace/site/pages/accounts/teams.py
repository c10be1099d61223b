from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from marketplace.site.accounts import namespaces
from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor, require_owner, require_primary_owner
from marketplace.site.pages.accounts.dashboard import paged
from marketplace.site.pages.accounts.forms import OwnerForm, TeamForm


@login_required
def new_team(request: HttpRequest) -> HttpResponse:
    form = TeamForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            namespace = namespaces.claim_namespace(Actor.of(request), form.cleaned_data["name"])
        except (ValueError, namespaces.Conflict) as problem:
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
        "owners": paged(request, "owners", namespace.owners.order_by("username")),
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
    except namespaces.Conflict as problem:
        messages.error(request, str(problem))
    return redirect("owners", name)
