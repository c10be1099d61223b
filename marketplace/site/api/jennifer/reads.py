"""Discovery, decks and their files. None of it needs a token."""

from functools import partial
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from pydantic import TypeAdapter, ValidationError

from marketplace.core.base import limits
from marketplace.core.base.versions import precedence
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.resolver import Unresolvable
from marketplace.install.decks import standing
from marketplace.site.api.jennifer import records
from marketplace.site.api.jennifer.wire import (
    BASE_PATH,
    Refusal,
    answering,
    checked,
    deck_name,
    error,
    read,
)
from marketplace.site.catalog.closure import resolve_bounded
from marketplace.site.catalog.decks import candidates
from marketplace.site.catalog.lookup import find_by_handle, find_version
from marketplace.site.catalog.models import Package
from marketplace.site.catalog.status import status_of
from marketplace.site.common import rates
from marketplace.site.common.downloads import download
from marketplace.site.common.links import absolute
from marketplace.site.common.revision import Revision
from marketplace.site.popularity.counting import count_install

FEATURES = (
    *("deck", "decks", "resolve", "resolveGraph", "search", "scopes", "health"),
    *("auth", "publish", "yank", "claim", "owners"),
)
RESOLUTIONS_PER_MINUTE = 120  # for one address; an answer from the cache is free

_ROOTS = TypeAdapter(dict[str, str])


@read
def discovery(request: HttpRequest) -> HttpResponse:
    site = absolute(request, "")
    return JsonResponse(
        {
            "registry": urlsplit(site).netloc,
            "url": site,
            "spec": "0.1.0",
            "apis": [{"version": 1, "basePath": BASE_PATH, "deprecated": False}],
            "features": FEATURES,
            "auth": {
                "provider": "sandmarket",
                "flow": "device",
                "deviceUrl": "/api/v1/auth/device",
                "tokenUrl": "/api/v1/auth/token",
                "refreshUrl": "/api/v1/auth/refresh",
            },
        }
    )


@answering("GET", "HEAD")
def health(request: HttpRequest) -> HttpResponse:
    Revision.current()  # fails if the database does
    return JsonResponse({"status": "ok"})


@read
def deck(request: HttpRequest) -> HttpResponse:
    package = find_by_handle(deck_name(request.GET.get("name", "")))
    versions = list(records.versions().filter(package=package).order_by("precedence"))
    reply = {
        "name": package.handle,
        "description": next((v.description for v in versions if v.is_latest), ""),
        "versions": {version.number: records.record(request, version) for version in versions},
    }
    return JsonResponse(reply | records.notices(package))


@read
def resolve(request: HttpRequest) -> HttpResponse:
    name = deck_name(request.GET.get("name", ""))
    constraint = _constraint(request.GET.get("constraint", ""))
    published = candidates([name]).get(name, [])
    fitting = [c for c in published if not c.yanked and satisfies(c.version, constraint)]
    if not fitting:
        if block := _block_notice(name):
            raise Refusal(410, block, found=False, name=name)
        why = f"No version of {name} that is not yanked matches {constraint}."
        raise Refusal(
            404, why if published else f"There is no deck {name}.", found=False, name=name
        )
    best = max(fitting, key=lambda candidate: precedence(candidate.version))
    version = records.versions().get(pk=best.record)
    return JsonResponse({"found": True, **records.resolved(request, version)})


@read
def resolve_graph(request: HttpRequest) -> HttpResponse:
    roots = _roots(request.GET.get("roots", ""))
    rates.spend("resolve", rates.client_address(request), RESOLUTIONS_PER_MINUTE, rates.MINUTE)
    try:
        chosen = resolve_bounded(roots, candidates, root_label="the request")
    except Unresolvable as failure:
        why = filter(None, [_block_notice(failure.deck), str(failure)])
        return JsonResponse({"ok": False, "error": "\n".join(why)})
    stored = records.versions().filter(pk__in=[candidate.record for candidate in chosen.values()])
    resolved = [records.resolved(request, each) for each in stored.order_by("package__handle")]
    return JsonResponse({"ok": True, "resolved": resolved})


@answering("GET", "HEAD")
def snapshot(request: HttpRequest, author: str, slug: str, number: str) -> HttpResponseBase:
    """Kept out of the response cache, since each download counts."""
    version = find_version("deck", author, slug, number)
    assert version.snapshot is not None
    if request.method == "GET":
        count_install(request, version.package)
    name, archive = f"{slug}-{version.number}.tar.gz", bytes(version.snapshot.content)
    respond = partial(HttpResponse, archive, "application/gzip")
    response = download(name, version.snapshot.sha256, len(archive), respond)
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    response[standing.HEADER] = records.standing(version)
    return response


@csrf_exempt
def unknown(request: HttpRequest, api: str) -> HttpResponse:
    if api == "1":
        return error(404, "No such endpoint. A path has no final slash.")
    return JsonResponse({"error": "That API version is not served.", "apis": [1]}, status=400)


def _block_notice(name: str) -> str:
    """Empty unless that deck is blocked, which the resolver cannot tell from unknown."""
    package = Package.objects.filter(handle=name).first()
    return " ".join(map(str, status_of(package).version_notices)) if package else ""


def _constraint(text: str) -> str:
    return checked(text.strip(" \t") or "*", constraint_problem)


def _roots(text: str) -> dict[str, str]:
    try:
        written = _ROOTS.validate_json(text)
    except ValidationError:
        raise Refusal(400, 'roots must be a JSON object, as in {"@scope/deck":"^1.0"}.') from None
    if len(written) > limits.DECK_REQUIREMENTS:
        raise Refusal(400, f"roots is over the limit of {limits.DECK_REQUIREMENTS} decks.")
    roots = {deck_name(name): _constraint(constraint) for name, constraint in written.items()}
    if len(roots) < len(written):
        raise Refusal(400, "roots names a deck twice. Letter case does not count.")
    return roots
