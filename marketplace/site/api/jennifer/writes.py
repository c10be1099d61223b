"""Yanking versions, and claiming and sharing scopes."""

import re
from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from pydantic import BaseModel

from marketplace.core.base.text import one_line, quoted
from marketplace.core.base.versions import is_version
from marketplace.core.decks import names
from marketplace.site.accounts import namespaces
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.rights import Actor, require_owner, require_primary_owner
from marketplace.site.api.jennifer.wire import Refusal, body_of, checked, deck_name, write
from marketplace.site.catalog.lookup import find_by_handle, version_of
from marketplace.site.moderation import actions


class NamedVersion(BaseModel):
    name: str
    version: str


class NamedScope(BaseModel):
    scope: str


class OwnerChange(NamedScope):
    subject: str
    action: Literal["add", "remove"] = "add"


@write
def yank(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _set_yanked(request, actor, True)


@write
def unyank(request: HttpRequest, actor: Actor) -> HttpResponse:
    return _set_yanked(request, actor, False)


@write
def claim(request: HttpRequest, actor: Actor) -> HttpResponse:
    scope = namespaces.claim_namespace(actor, _scope(body_of(request, NamedScope).scope))
    reply = {"scope": scope.name, "owner": actor.user.username, "kind": scope.kind}
    return JsonResponse(reply, status=201)


@write
def owners(request: HttpRequest, actor: Actor) -> HttpResponse:
    change = body_of(request, OwnerChange)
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


def _set_yanked(request: HttpRequest, actor: Actor, yanked: bool) -> HttpResponse:
    wanted = body_of(request, NamedVersion)
    name = deck_name(wanted.name)
    if not is_version(wanted.version):
        raise Refusal(400, f'{quoted(wanted.version)} is not a version, such as "1.4.0".')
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
