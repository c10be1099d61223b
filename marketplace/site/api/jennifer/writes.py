"""Publishing and yanking versions, and claiming and sharing scopes."""

import re
from dataclasses import replace
from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from msgspec import to_builtins
from pydantic import BaseModel, Field

from marketplace.core.base import limits
from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.versions import is_version
from marketplace.core.decks import names
from marketplace.core.decks.check import InvalidDeck
from marketplace.site.accounts import namespaces
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.rights import Actor, require_owner, require_primary_owner
from marketplace.site.api.base import bearer, read_body
from marketplace.site.api.jennifer import records
from marketplace.site.api.jennifer.base import answering, checked, deck_name, error, write
from marketplace.site.api.jobs import counting_refusals, id_token_bearer
from marketplace.site.catalog.lookup import find_by_handle, version_of
from marketplace.site.catalog.models import Version
from marketplace.site.catalog.models.package import handle_of
from marketplace.site.common.refusals import BadInput, BadToken
from marketplace.site.moderation import actions
from marketplace.site.publishing import releases
from marketplace.site.publishing.checking import check_repository, identify_repository
from marketplace.site.publishing.pipeline import VersionExists
from marketplace.site.publishing.preparing import Coordinates
from marketplace.site.publishing.trusted import jobs

_STATUSES = {"repository-unreachable": 503, "quota-exceeded": 413}
_NO_DECK = "That tag has no single, readable manifest of a scoped deck. Run sandmarket validate."


class Source(BaseModel):
    repository: str = Field(min_length=1, max_length=limits.URL_CHARACTERS)
    tag: str = Field(min_length=1, max_length=limits.NAME_CHARACTERS)


class NamedVersion(BaseModel):
    name: str
    version: str


class NamedScope(BaseModel):
    scope: str


class OwnerChange(NamedScope):
    subject: str
    action: Literal["add", "remove"] = "add"


@answering("POST")
def publish(request: HttpRequest) -> HttpResponse:
    """Publish a deck from a repository's tag, refusing in the order that the protocol sets."""
    if actor := bearer(request):
        return _publish(request, actor, _read_source(request))
    if not (id_token := id_token_bearer(request)):
        raise BadToken
    with counting_refusals(request):
        identity = jobs.verify(id_token)
        maker = jobs.require_any_trust(identity.job, "a deck").maker_id
        source = _read_source(request)
        try:  # which trust applies depends on the deck that the tag holds
            deck = identify_repository(maker, source.repository, f"refs/tags/{source.tag}")
        except InvalidPackage as invalid:
            return _unidentified(invalid)
        if not deck or not deck.namespace:
            raise BadInput(_NO_DECK)
        secret = jobs.grant(identity, handle_of(deck.kind, deck.namespace, deck.slug))
    if not (actor := jobs.actor_for_job(secret)):
        raise BadToken
    return _publish(request, actor, source)


def _read_source(request: HttpRequest) -> Source:
    source = read_body(request, Source)
    tag = source.tag
    if re.fullmatch(r"[0-9a-fA-F]{7,64}", tag) or one_line(tag) != tag:
        raise BadInput(f'{quoted(tag)} cannot be a release\'s tag. Use one such as "v1.4.0".')
    return source


def _publish(request: HttpRequest, actor: Actor, source: Source) -> HttpResponse:
    tag = source.tag
    releases.count_attempt(actor)

    def vet(named: Coordinates) -> None:
        _require_publishable(actor, f"@{named.namespace}/{named.slug}", named.version, tag)

    try:
        deck, scope = check_repository(actor, "", source.repository, f"refs/tags/{tag}", vet=vet)
    except InvalidDeck as invalid:
        _require_publishable(actor, invalid.manifest.name, invalid.manifest.version, tag)
        return _invalid(invalid)
    except InvalidPackage as invalid:
        return _unidentified(invalid)
    assert deck.origin
    origin = replace(deck.origin, ref=tag)
    version = releases.release(actor, replace(deck, origin=origin), scope)
    # Whatever kind it is served as, jvc reports the commit that it was taken from.
    reply = to_builtins(records.pin(request, version)) | {"ref": tag, "commit": origin.commit}
    return JsonResponse(reply | {"warnings": list(map(str, deck.warnings))}, status=201)


@write
def yank(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _set_yanked(request, actor, True)


@write
def unyank(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _set_yanked(request, actor, False)


@write
def claim(request: HttpRequest, actor: Actor) -> HttpResponse:
    scope = namespaces.claim_namespace(actor, _scope(read_body(request, NamedScope).scope))
    reply = {"scope": scope.name, "owner": actor.user.username, "kind": scope.kind}
    return JsonResponse(reply, status=201)


@write
def owners(request: HttpRequest, actor: Actor) -> HttpResponse:
    change = read_body(request, OwnerChange)
    name = _scope(change.scope)
    if not Namespace.objects.filter(name=name).exists():
        raise Http404(f"There is no scope {name}.")
    require_primary_owner(actor, name)  # before the reply can tell which accounts exist
    apply = namespaces.add_owner if change.action == "add" else namespaces.remove_owner
    scope = apply(actor, name, _account(change.subject))
    ids = [str(pk) for pk in scope.owners.order_by("pk").values_list("pk", flat=True)]
    return JsonResponse(
        {"scope": name, "provider": "sandmarket", "kind": scope.kind, "owners": ids}
    )


def _require_publishable(actor: Actor, name: str, number: str, tag: str) -> None:
    if names.name_problem(name):
        raise BadInput(_NO_DECK)
    require_owner(actor, names.split(name)[0], name)
    if tag.removeprefix("v") != number:
        raise BadInput(f"The tag is {quoted(tag)}, but the manifest's version {quoted(number)}.")
    if is_version(number):
        same = Version.objects.filter(package__handle=name).numbered(number).brief()
        if existing := same.first():
            raise VersionExists(existing)


def _unidentified(invalid: InvalidPackage) -> HttpResponse:
    """Nothing says whose deck this is, so nothing that the repository holds is repeated."""
    is_about_content = any(finding.file for finding in invalid.findings)
    return error(400, _NO_DECK) if is_about_content else _invalid(invalid)


def _invalid(invalid: InvalidPackage) -> HttpResponse:
    """jvc shows only the start of the text, so that is the first error, without its place."""
    first = next(finding for finding in invalid.findings if finding.severity == "error")
    status = _STATUSES.get(first.code, 400)
    return error(status, first.message, findings=list(map(str, invalid.findings)))


def _set_yanked(request: HttpRequest, actor: Actor, yanked: bool) -> HttpResponse:
    wanted = read_body(request, NamedVersion)
    name = deck_name(wanted.name)
    if not is_version(wanted.version):
        raise BadInput(f'{quoted(wanted.version)} is not a version, such as "1.4.0".')
    require_owner(actor, names.split(name)[0], name)  # the protocol puts 403 before 404
    version = version_of(find_by_handle(name), wanted.version)
    if yanked:
        actions.yank(actor, version)
    else:
        actions.unyank(actor, version)
    return JsonResponse({"name": name, "version": version.number, "yanked": yanked})


def _scope(text: str) -> str:
    return checked(names.fold(text).removeprefix("@"), names.scope_problem)


def _account(subject: str) -> User:
    """A subject is an account's id. One that is not a number is taken for a login."""
    if re.fullmatch(r"[0-9]{1,18}", subject):
        user = User.objects.filter(pk=int(subject)).first()
    else:
        user = namespaces.find_user(one_line(subject))
    if user is None:
        raise Http404(f"There is no account {quoted(subject)}.")
    return user
