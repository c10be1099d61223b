from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from marketplace.site.accounts.models import Token
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Package
from marketplace.site.common import rates
from marketplace.site.pages.accounts.forms import TokenForm

TOKENS_PER_HOUR = 100
SUGGESTIONS = 200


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
    limits = [*names[:SUGGESTIONS], *packages.values_list("handle", flat=True)[:SUGGESTIONS]]
    return render(request, "pages/accounts/new_token.html", {"form": form, "limits": limits})


@require_POST
@login_required(redirect_field_name=None)
def revoke_token(request: HttpRequest, number: int) -> HttpResponse:
    found = Token.objects.filter(user=Actor.of(request).user, pk=number)
    token = get_object_or_404(found)
    found.revoke()
    messages.success(request, f"“{token.name}” is revoked.")
    return redirect("dashboard")
