from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.lookup import find_package
from marketplace.site.popularity.counting import set_starred


@login_required
def star(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug)
    if request.method == "POST":
        set_starred(Actor.of(request).user, package, request.POST.get("starred") == "yes")
    return redirect(package)
