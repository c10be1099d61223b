from typing import Any

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from marketplace.site.accounts.rights import Actor
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.models.package import LARGE_VERSION_FIELDS
from marketplace.site.pages.choices import pager

ROWS = 20


@require_safe
@never_cache
@login_required
def dashboard(request: HttpRequest) -> HttpResponse:
    user = Actor.of(request).user
    # Ids first, which an index alone can give, however many packages and however deep the page.
    owned = Package.objects.filter(namespace__in=user.namespaces.all())
    lists: dict[str, QuerySet[Any]] = {
        "packages": owned.order_by("-updated_at", "-pk").values_list("pk", flat=True),
        "namespaces": user.namespaces.prefetch_related("owners").order_by("-kind", "name"),
        "tokens": user.tokens.filter(revoked_at=None).select_related("namespace").order_by("-pk"),
    }
    context = {name: paged(request, name, rows) for name, rows in lists.items()}
    context["packages"]["rows"] = _packages(list(context["packages"]["rows"]))
    return render(request, "pages/accounts/dashboard.html", context)


def _packages(ids: list[int]) -> list[Package]:
    large = (f"latest__{field}" for field in LARGE_VERSION_FIELDS)
    found = Package.objects.select_related("latest").defer(*large).in_bulk(ids)
    return [found[pk] for pk in ids]


def paged(request: HttpRequest, name: str, rows: QuerySet[Any]) -> dict[str, Any]:
    """One of a page's lists, which turns by a parameter of its own."""
    page = Paginator(rows, ROWS).get_page(request.GET.get(name))
    links = pager(page.number, page.paginator.num_pages, lambda n: f"?{name}={n}#{name.title()}")
    return {"rows": page, "total": page.paginator.count, "pages": links}
