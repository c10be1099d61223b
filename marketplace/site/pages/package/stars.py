"""Starring a package, and the list of what a user has starred."""

import time
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.signals import user_logged_in
from django.contrib.auth.views import redirect_to_login
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, QuerySet, Subquery
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_safe

from marketplace.site.accounts.models import User
from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.lookup import find_package
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.common.links import absolute
from marketplace.site.common.rates import HOUR
from marketplace.site.pages.choices import pager
from marketplace.site.popularity.counting import set_starred
from marketplace.site.popularity.models import Star

ROWS = 50
_WISH = "star"  # in the session: the package that a visitor asked to star, and until when


@csrf_exempt  # a visitor's page is shared, so it holds no token; `_set_star` checks a user's
def star(request: HttpRequest, kind: str, author: str, slug: str) -> HttpResponse:
    package = find_package(kind, author, slug, request.user)
    if request.method != "POST":
        return redirect(package)
    if request.user.is_authenticated:
        return _set_star(request, package)
    if _is_from_this_site(request):
        request.session[_WISH] = (package.pk, time.time() + HOUR)
    return redirect_to_login(package.get_absolute_url())


@csrf_protect
def _set_star(request: HttpRequest, package: Package) -> HttpResponse:
    set_starred(Actor.of(request).user, package, request.POST.get("starred") == "yes")
    return redirect("stars" if "from_list" in request.POST else package)


def _is_from_this_site(request: HttpRequest) -> bool:
    """Browsers name the page's origin in every POST."""
    ours = (None, absolute(request, ""), f"{request.scheme}://{request.get_host()}")
    return request.headers.get("Origin") in ours


@receiver(user_logged_in)
def _star_as_wished(request: HttpRequest, user: User, **_: Any) -> None:
    pk, until = request.session.pop(_WISH, (None, 0))
    if time.time() < until and (package := _openable(user).filter(pk=pk).first()):
        set_starred(user, package, True)
        messages.success(request, f"You have starred {package}.", fail_silently=True)


def _openable(user: User) -> QuerySet[Package]:
    return Package.objects.visible_to(user).exclude(latest=None)


@require_safe
@never_cache
@login_required
def stars_page(request: HttpRequest) -> HttpResponse:
    user = Actor.of(request).user
    newest_first = user.stars.filter(package__in=_openable(user)).order_by("-pk")
    page = Paginator(newest_first.values_list("package", flat=True), ROWS).get_page(
        request.GET.get("page")
    )
    context = {
        "packages": rows_of(list(page)),
        "total": page.paginator.count,
        "pages": pager(page.number, page.paginator.num_pages),
    }
    return render(request, "pages/accounts/stars.html", context)


def rows_of(ids: list[int]) -> list[Package]:
    """These packages, in order, for a signed-in user's list. A new star counts at once."""
    large = (f"latest__{field}" for field in LARGE_VERSION_FIELDS)
    stars = Star.objects.filter(package=OuterRef("pk")).values("package").annotate(n=Count("pk"))
    counted = Package.objects.annotate(stars_now=Subquery(stars.values("n")))
    found = counted.select_related("latest").defer(*large).in_bulk(ids)
    for package in found.values():
        package.stars = vars(package)["stars_now"] or 0
    return [found[pk] for pk in ids]
