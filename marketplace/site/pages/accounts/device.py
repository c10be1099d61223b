from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from marketplace.site.accounts import devices
from marketplace.site.accounts.rights import Actor
from marketplace.site.common import rates

CODES_PER_HOUR = 120  # far too few to guess one


@never_cache
@login_required
def device(request: HttpRequest) -> HttpResponse:
    """Ask for the code, show it for confirmation, then take the answer by POST."""
    user = Actor.of(request).user
    code = request.POST.get("code") or request.GET.get("code", "")
    if not code:
        return render(request, "pages/accounts/device_code.html")
    rates.spend("device-guess", user.pk, CODES_PER_HOUR, rates.HOUR)
    if answer := request.POST.get("answer"):
        approve = answer == "approve"
        if devices.decide(code, user, approve):
            return render(request, "pages/accounts/device_done.html", {"approved": approve})
    elif waiting := devices.waiting(code).first():
        return render(request, "pages/accounts/device_confirm.html", {"device": waiting})
    return render(request, "pages/accounts/device_code.html", {"unknown": True}, status=404)
