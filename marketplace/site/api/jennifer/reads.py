"""Discovery, decks and their files. None of it needs a token."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from msgspec import to_builtins

from marketplace.core.base import limits, wire
from marketplace.core.base.versions import precedence
from marketplace.core.decks import protocol
from marketplace.core.decks.constraints import constraint_problem, satisfies
from marketplace.core.decks.resolver import Unresolvable
from marketplace.site.api.jennifer import records
from marketplace.site.api.jennifer.base import answering, checked, deck_name, error, read
from marketplace.site.catalog.closure import resolve_bounded
from marketplace.site.catalog.decks import candidates
from marketplace.site.catalog.kinds import DECK
from marketplace.site.catalog.lookup import find_by_handle, find_version
from marketplace.site.catalog.models import Package, Version
from marketplace.site.catalog.status import status_of
from marketplace.site.common import rates
from marketplace.site.common.caching import scope_to
from marketplace.site.common.downloads import download
from marketplace.site.common.links import absolute
from marketplace.site.common.refusals import BadInput
from marketplace.site.common.revision import Revision
from marketplace.site.popularity.counting import count_install
from marketplace.site.publishing.trusted.jobs import audience
from marketplace.site.publishing.trusted.services import services

FEATURES = (
    *("deck", "decks", "resolve", "resolveGraph", "search", "scopes", "health"),
    *("auth", "publish", "yank", "claim", "owners"),
)
RESOLUTIONS_PER_MINUTE = 120  # for one address; an answer from the cache is free


@read
def discovery(request: HttpRequest) -> HttpResponse:
    site = absolute(request, "")
    reply = protocol.Discovery(
        registry=urlsplit(site).netloc,
        url=site,
        spec="0.1.0",
        apis=[protocol.Api(protocol.API_VERSION, protocol.BASE_PATH)],
        features=list(FEATURES),
        auth={
            "provider": "sandmarket",
            "flow": "device",
            "deviceUrl": reverse("api-1:start_login"),
            "tokenUrl": reverse("api-1:poll_login"),
            "refreshUrl": reverse("api-1:refresh_login"),
        },
    )
    if accepted := services():
        reply.auth["trustedPublishing"] = {
            "url": f"{protocol.BASE_PATH}/publish",
            "audience": audience(),
            "providers": [service.key for service in accepted],
        }
    return JsonResponse(to_builtins(reply))


@answering("GET", "HEAD")
def health(request: HttpRequest) -> HttpResponse:
    Revision.current()  # fails if the database does
    return JsonResponse({"status": "ok"})


@read
def deck(request: HttpRequest) -> HttpResponse:
    package = find_by_handle(deck_name(request.GET.get("name", "")))
    versions = list(records.versions().filter(package=package).order_by("precedence"))
    reply = protocol.Deck(
        name=package.handle,
        description=next((v.description for v in versions if v.is_latest), ""),
        versions={version.number: records.record(request, version) for version in versions},
    )
    return JsonResponse(records.with_notices(reply, package))


@read
def resolve(request: HttpRequest) -> HttpResponse:
    name = deck_name(request.GET.get("name", ""))
    constraint = _constraint(request.GET.get("constraint", ""))
    scope_to(name)
    published = candidates([name]).get(name, [])
    fitting = [c for c in published if not c.yanked and satisfies(c.version, constraint)]
    if not fitting:
        if block := _block_notice(name):
            return error(410, block, found=False, name=name)
        why = f"No version of {name} that is not yanked matches {constraint}."
        return error(404, why if published else f"There is no deck {name}.", found=False, name=name)
    best = max(fitting, key=lambda candidate: precedence(candidate.version))
    version = records.versions().get(pk=best.record)
    return JsonResponse({"found": True, **_resolved(request, version)})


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
    resolved = [_resolved(request, each) for each in stored.order_by("package__handle")]
    return JsonResponse({"ok": True, "resolved": resolved})


@answering("GET", "HEAD")
def archive(request: HttpRequest, author: str, slug: str, number: str) -> HttpResponseBase:
    """Kept out of the response cache, since a download by jvc counts as an install."""
    version = find_version(DECK.name, author, slug, number)
    assert version.snapshot is not None
    if request.method == "GET" and protocol.REPORTS_HEADER not in request.headers:
        count_install(request, version.package)
    name, content = f"{slug}-{version.number}.tar.gz", bytes(version.snapshot.content)
    respond = partial(HttpResponse, content, "application/gzip")
    response = download(name, version.snapshot.sha256, len(content), respond)
    response["Content-Disposition"] = f'attachment; filename="{name}"'
    response[protocol.STATUS_HEADER] = records.status_header(version)
    return response


@csrf_exempt
def unknown(request: HttpRequest, api: str) -> HttpResponse:
    if api == str(protocol.API_VERSION):
        return error(404, "No such endpoint. A path has no final slash.")
    return error(400, "That API version is not served.", apis=[protocol.API_VERSION])


def _resolved(request: HttpRequest, version: Version) -> dict[str, Any]:
    return records.with_notices(records.record(request, version), version.package)


def _block_notice(name: str) -> str:
    """Empty unless that deck is blocked, which the resolver cannot tell from unknown."""
    package = Package.objects.filter(handle=name).first()
    return " ".join(map(str, status_of(package).version_notices)) if package else ""


def _constraint(text: str) -> str:
    return checked(text.strip(" \t") or "*", constraint_problem)


def _roots(text: str) -> dict[str, str]:
    try:
        written = wire.decode(text, dict[str, str])
    except wire.SchemaError:
        raise BadInput('roots must be a JSON object, as in {"@scope/deck":"^1.0"}.') from None
    if len(written) > limits.DECK_REQUIREMENTS:
        raise BadInput(f"roots is over the limit of {limits.DECK_REQUIREMENTS} decks.")
    roots = {deck_name(name): _constraint(constraint) for name, constraint in written.items()}
    if len(roots) < len(written):
        raise BadInput("roots names a deck twice. Letter case does not count.")
    return roots
