import pytest
from django.core.exceptions import PermissionDenied

from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.namespaces import Conflict, add_owner, claim_namespace, remove_owner
from marketplace.site.accounts.rights import Actor, require_owner
from marketplace.site.accounts.tokens import actor_for
from marketplace.site.common.audit import AuditRecord

pytestmark = pytest.mark.both_databases


def owners_of(name):
    return sorted(map(str, Namespace.objects.get(name=name).owners.all()))


@pytest.mark.parametrize(
    ("limits", "name", "handle", "allowed"),
    [
        ({}, "ACME", None, True),
        ({}, "stranger", None, False),
        ({}, "nobody", None, False),
        ({}, "a\0\ud800", None, False),
        ({"namespace": "acme"}, "acme", "acme/x", True),
        ({"namespace": "acme"}, "owner", "owner/x", False),
        ({"handle": "acme/x"}, "acme", "Acme/X", True),
        ({"handle": "acme/x"}, "acme", "acme/y", False),
        ({"handle": "acme/x"}, "acme", "@acme/x", False),
        ({"handle": "acme/x"}, "acme", None, False),
    ],
)
def test_a_token_reaches_no_further_than_its_limit(
    owner, stranger, token_for, limits, name, handle, allowed
):
    actor = actor_for(token_for(owner, **limits))
    if allowed:
        assert require_owner(actor, name, handle).name == "acme"
    else:
        with pytest.raises(PermissionDenied):
            require_owner(actor, name, handle)


def test_a_team_is_made_shared_and_audited(stranger, owner, signed_in):
    browser = signed_in(stranger)
    page = browser.post("/dashboard/teams/new", {"name": "Dune-Works"}).url
    assert "Nobody here" in browser.post(page, {"username": "ghost"}).text
    for _ in range(2):
        browser.post(page, {"username": "OWNER"})
    assert owners_of("dune-works") == ["owner", "stranger"]
    browser.post(f"{page}/{owner.pk}/remove")
    assert owners_of("dune-works") == ["stranger"]
    assert list(
        AuditRecord.objects.exclude(user=None).order_by("pk").values_list("action", "detail")
    ) == [
        ("claim", ""),
        ("add owner", "owner"),
        ("remove owner", "owner"),
    ]


@pytest.mark.parametrize("name", ["ACME", "owner", "examples"])
def test_a_held_name_cannot_be_claimed(owner, stranger, name):
    with pytest.raises(Conflict):
        claim_namespace(Actor(stranger), name)


@pytest.mark.parametrize(("who", "status"), [(None, 302), ("stranger", 403), ("co_owner", 403)])
def test_only_the_primary_owner_changes_owners(request, client, owner, co_owner, who, status):
    if who:
        client.force_login(request.getfixturevalue(who))
    assert client.post("/dashboard/owners/acme", {"username": "stranger"}).status_code == status
    assert client.post(f"/dashboard/owners/acme/{owner.pk}/remove").status_code == status
    assert owners_of("acme") == ["co-owner", "owner"]


def test_the_primary_owner_stays_and_a_co_owner_may_leave(owner, co_owner, signed_in):
    with pytest.raises(Conflict):
        remove_owner(Actor(owner), "acme", owner)
    for user in (owner, co_owner):
        signed_in(user).post(f"/dashboard/owners/acme/{user.pk}/remove")
    assert owners_of("acme") == ["owner"]


def test_a_limited_token_cannot_hand_out_rights(owner, stranger, token_for):
    actor = actor_for(token_for(owner, namespace="acme"))
    with pytest.raises(PermissionDenied):
        add_owner(actor, "acme", stranger)
    with pytest.raises(PermissionDenied):
        claim_namespace(actor, "fresh")


def test_a_removed_owner_s_tokens_lose_the_namespace(owner, co_owner, token_for):
    whole, limited = token_for(co_owner), token_for(co_owner, namespace="acme")
    remove_owner(Actor(owner), "acme", co_owner)
    assert actor_for(limited) is None
    with pytest.raises(PermissionDenied):
        require_owner(actor_for(whole), "acme")
