"""`POST /publish`: a deck from a repository's tag, refused in the order that the protocol sets."""

import re
from dataclasses import replace

from django.http import HttpRequest, HttpResponse, JsonResponse
from pydantic import BaseModel, Field

from marketplace.core.base import limits, versions
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.text import one_line, quoted
from marketplace.core.decks import names
from marketplace.core.decks.check import InvalidDeck
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.api.jennifer import records
from marketplace.site.api.jennifer.wire import Refusal, body_of, write
from marketplace.site.catalog.models import Version
from marketplace.site.publishing import releases
from marketplace.site.publishing.pipeline import VersionExists
from marketplace.site.publishing.repositories import check_repository

_FORGE_DOWN = "repository-unreachable"
_NO_DECK = "That tag has no single, readable manifest of a scoped deck. Run sandmarket validate."


class Source(BaseModel):
    repository: str = Field(min_length=1, max_length=limits.URL_CHARACTERS)
    tag: str = Field(min_length=1, max_length=limits.NAME_CHARACTERS)


@write
def publish(request: HttpRequest, actor: Actor) -> HttpResponse:
    source = body_of(request, Source)
    tag = source.tag
    if re.fullmatch(r"[0-9a-fA-F]{7,64}", tag) or one_line(tag) != tag:
        raise Refusal(400, f'{quoted(tag)} cannot be a release\'s tag. Use one such as "v1.4.0".')
    releases.count_attempt(actor)
    try:
        deck, origin = check_repository(actor.user, source.repository, f"refs/tags/{tag}")
    except InvalidDeck as invalid:
        _admit(actor, invalid.manifest.name, invalid.manifest.version, tag)
        raise _refusal(invalid) from None
    except InvalidPackage as invalid:
        # Nothing says whose deck this is, so nothing that the repository holds is repeated.
        if any(finding.file for finding in invalid.findings):
            raise Refusal(400, _NO_DECK) from None
        raise _refusal(invalid) from None
    _admit(actor, f"@{deck.namespace}/{deck.slug}", deck.version, tag)
    version = releases.release(actor, deck, origin=replace(origin, ref=tag))
    # Whatever kind it is served as, jvc reports the commit that it was taken from.
    reply = records.pin(request, version) | {"ref": tag, "commit": origin.commit}
    return JsonResponse(reply | {"warnings": list(map(str, deck.warnings))}, status=201)


def _admit(actor: Actor, name: str, number: str, tag: str) -> None:
    if names.name_problem(name):
        raise Refusal(400, _NO_DECK)
    require_owner(actor, names.split(name)[0], name)
    if tag.removeprefix("v") != number:
        raise Refusal(
            400, f"The tag is {quoted(tag)}, but the manifest's version {quoted(number)}."
        )
    if versions.is_version(number):
        same = Version.objects.filter(package__handle=name).numbered(number).brief()
        if existing := same.first():
            raise VersionExists(existing)


def _refusal(invalid: InvalidPackage) -> Refusal:
    """jvc shows only the start of the text, so that is the first error, without its place."""
    first = next(finding for finding in invalid.findings if finding.severity == "error")
    status = 503 if first.code == _FORGE_DOWN else 400
    return Refusal(status, first.message, findings=list(map(str, invalid.findings)))
