"""Every write, tried by everyone. Success is judged by the database, not by the status alone."""

from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client

from marketplace.core.base.archives import pack
from marketplace.site.accounts.models import Token
from marketplace.site.publishing.models import Trust
from tests.builders import workflow_files
from tests.deck_builders import deck_files

pytestmark = pytest.mark.usefixtures("warm_child")

ANYONE = {"anonymous", "stranger", "co-owner", "owner"}
SIGNED_IN = ANYONE - {"anonymous"}
OWNERS = {"co-owner", "owner"}
SETTINGS = "/w/acme/demo/settings"
TRUSTS = "/dashboard/trusts/acme"
NEXT = pack(workflow_files(version="2.0.0"))

# Counting a request or noting that it came is no write to the catalogue.
BOOKKEEPING = {"RateWindow", "Session"}


def api(path, **body):
    return lambda client, scene: client.post(path, body, "application/json")


def form(path, **fields):
    return lambda client, scene: client.post(
        path.format(**vars(scene)),
        {name: str(it).format(**vars(scene)) for name, it in fields.items()},
    )


def upload(archive):
    return lambda client, scene: client.post(
        "/api/v1/releases?author=acme", archive, "application/gzip"
    )


def from_git(path, ref_key):
    return lambda client, scene: client.post(
        path, {"repository": scene.repository, ref_key: "v2.0.0"}, "application/json"
    )


def through_the_form(client, scene):
    draft = client.post(
        "/publish", {"archive": SimpleUploadedFile("a.tgz", NEXT), "author": "acme"}
    )
    return client.post(draft.url) if draft.get("Location", "").startswith("/publish/") else draft


WITH_A_TOKEN = {
    "upload a workflow": (upload(NEXT), OWNERS),
    "upload a deck": (upload(pack(deck_files(version="2.0.0"))), OWNERS),
    "publish from git": (from_git("/api/v1/releases", "ref"), OWNERS),
    "yank": (api("/api/v1/yank", handle="acme/demo", version="1.0.0"), OWNERS),
    "unyank": (api("/api/v1/unyank", handle="acme/demo", version="0.9.0"), OWNERS),
    "jvc publish": (from_git("/jennifer/v1/publish", "tag"), OWNERS),
    "jvc yank": (api("/jennifer/v1/yank", name="@acme/tool", version="1.0.0"), OWNERS),
    "jvc unyank": (api("/jennifer/v1/unyank", name="@acme/tool", version="0.9.0"), OWNERS),
    "jvc claim": (api("/jennifer/v1/claim", scope="fresh"), SIGNED_IN),
    "jvc owners": (api("/jennifer/v1/owners", scope="acme", subject="stranger"), {"owner"}),
}
IN_A_BROWSER = {
    "publish": (through_the_form, OWNERS),
    "yank": (form(SETTINGS, action="yank", version="1.0.0", reason="Broken"), OWNERS),
    "unyank": (form(SETTINGS, action="unyank", version="0.9.0"), OWNERS),
    "deprecate": (form(SETTINGS, action="deprecate", reason="Old"), OWNERS),
    "unlist": (form(SETTINGS, action="unlist"), OWNERS),
    "add an owner": (form("/dashboard/owners/acme", username="stranger"), {"owner"}),
    "remove the co-owner": (form("/dashboard/owners/acme/{co_owner}/remove"), OWNERS),
    "remove the owner": (form("/dashboard/owners/acme/{owner}/remove"), set()),
    "start a team": (form("/dashboard/teams/new", name="fresh"), SIGNED_IN),
    "make a token": (form("/dashboard/tokens/new", name="CI", limit="acme", days=30), OWNERS),
    "revoke the owner's token": (form("/dashboard/tokens/{token}/revoke"), {"owner"}),
    "trust a workflow": (
        form(TRUSTS, service="gitlab-ci", repository="acme/tools", repository_id=1, owner_id=2),
        OWNERS,
    ),
    "renew a trust": (form(TRUSTS + "/{trust}/renew"), OWNERS),
    "remove a trust": (form(TRUSTS + "/{trust}/remove"), OWNERS),
    "star": (form("/w/acme/demo/star", starred="yes"), SIGNED_IN),
    "report": (form("/w/acme/demo/1.0.0/report", reason="spam", details="Spam"), ANYONE),
    "approve": (form("/w/acme/demo/1.0.0/review", action="approve"), set()),
    "decline approval": (form("/w/acme/demo/1.0.0/review", action="withhold"), set()),
    "submit a repository": (form("/submit", repository="{host}/acme/other"), SIGNED_IN),
    "remove a listing": (form("{listing}/owner", action="remove"), {"owner"}),
    "claim a listing": (form("{listing}/owner", action="claim"), {"owner"}),
    "report a listing": (form("{listing}/report", reason="spam", details="Spam"), ANYONE),
    "revoke a token in the admin": (
        form("/admin/accounts/token/", action="revoke", _selected_action="{token}"),
        set(),
    ),
    "block": (
        lambda client, scene: client.post(
            "/admin/catalog/package/", {"action": "block", "_selected_action": scene.package}
        ),
        set(),
    ),
}


@pytest.fixture
def people(owner, co_owner, stranger):
    return {"owner": owner, "co-owner": co_owner, "stranger": stranger}


@pytest.fixture
def scene(gitlab_ci, acme, people, publish, publish_deck, token_for, repository, owned_listing):
    for old in (publish(version="0.9.0"), publish_deck(version="0.9.0")):
        old.yanked = True
        old.save()
    publish_deck()
    repository.commit(deck_files(version="2.0.0"), tag="v2.0.0")
    token_for(people["owner"])
    return SimpleNamespace(
        package=publish().package.pk,
        owner=people["owner"].pk,
        co_owner=people["co-owner"].pk,
        token=Token.objects.get().pk,
        trust=Trust.objects.create(namespace=acme, maker=people["owner"]).pk,  # a lapsed one
        repository=repository.url,
        listing=owned_listing.get_absolute_url(),
        host=owned_listing.host,
    )


def stored():
    return {
        model: [{**row, "last_used_at": None} for row in model.objects.order_by("pk").values()]
        for model in apps.get_models(include_auto_created=True)
        if model.__name__ not in BOOKKEEPING
    }


def who_succeeds(table, clients, scene):
    before = stored()
    succeeded = {name: set() for name in table}
    for name, (write, _) in table.items():
        for person, client in clients.items():
            with transaction.atomic():
                status = write(client, scene).status_code
                if stored() != before:
                    assert status < 400, (name, person)
                    succeeded[name].add(person)
                transaction.set_rollback(True)
    return succeeded


def test_writes_with_a_token(scene, people, token_for):
    owner = people["owner"]
    tokens = {name: token_for(user) for name, user in people.items()} | {
        "token for another namespace": token_for(owner, namespace="owner"),
        "token for another package": token_for(owner, namespace="acme", handle="acme/other"),
        "revoked token": token_for(owner, revoked=True),
        "read-only token": token_for(owner, read_only=True),
    }
    clients = {name: Client(headers={"Authorization": f"Bearer {t}"}) for name, t in tokens.items()}
    clients |= {"anonymous": Client(), "owner's cookie": Client()}
    clients["owner's cookie"].force_login(owner)

    allowed = {name: people for name, (_, people) in WITH_A_TOKEN.items()}
    assert who_succeeds(WITH_A_TOKEN, clients, scene) == allowed


def test_writes_in_a_browser(scene, people):
    clients = {name: Client() for name in ANYONE}
    for name, user in people.items():
        clients[name].force_login(user)

    allowed = {name: people for name, (_, people) in IN_A_BROWSER.items()}
    assert who_succeeds(IN_A_BROWSER, clients, scene) == allowed


def test_another_site_cannot_write_with_the_owners_cookie(scene, people):
    forged = Client(enforce_csrf_checks=True)
    forged.force_login(people["owner"])
    assert not any(who_succeeds(IN_A_BROWSER, {"forged": forged}, scene).values())
