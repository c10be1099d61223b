"""What we add to django-allauth's views."""

from typing import Any

from allauth.account import views as account
from allauth.account.adapter import get_adapter
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from marketplace.site.accounts import sign_ups


class SignUpView(account.SignupView):  # type: ignore[misc]
    def post(self, request: HttpRequest, *args: Any, **options: Any) -> Any:
        """The same name and password replace an unfinished sign-up, to correct its address."""
        name, password = request.POST.get("username", "").strip(), request.POST.get("password1")
        if earlier := sign_ups.unfinished().filter(username__iexact=name).first():
            proven = get_adapter().authenticate(request, username=name, password=password)
            if proven == earlier:
                sign_ups.discard(earlier)
        return super().post(request, *args, **options)


@never_cache
@login_required
def reauthenticate_with_github(request: HttpRequest) -> HttpResponse:
    return render(request, "account/reauthenticate_github.html")
