import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

from marketplace.site.accounts.models import Token, User
from marketplace.site.accounts.tasks import clean_up

pytestmark = pytest.mark.both_databases


def make(browser, **fields):
    return browser.post("/dashboard/tokens/new", {"name": "CI", "days": 30} | fields)


def test_a_token_is_shown_once_and_stored_nowhere(owner, signed_in, whoami):
    browser = signed_in(owner)
    shown = make(browser, limit="@Acme/Greet")
    secret = re.search(r'data-copy="(smk_\w+)"', shown.text)[1]
    assert "no-store" in shown["Cache-Control"]
    assert "never used" in browser.get("/dashboard").text
    assert whoami(secret).json()["token"]["limit"] == "@acme/greet"
    dashboard = browser.get("/dashboard").text
    assert "last used" in dashboard
    kept = [dashboard, list(Token.objects.values()), Session.objects.get().get_decoded()]
    assert secret.removeprefix("smk_") not in str(kept)
    assert round((Token.objects.get().expires_at - timezone.now()) / timedelta(days=1)) == 30


@pytest.mark.parametrize("limit", ["stranger", "stranger/x", "acme/", "acme/a/b", "@", "acme/a b"])
def test_a_limit_must_be_something_one_owns(owner, stranger, signed_in, limit):
    assert "errorlist" in make(signed_in(owner), limit=limit).text
    assert not Token.objects.exists()


def test_only_its_owner_revokes_a_token(owner, stranger, signed_in, token_for, whoami):
    secret = token_for(owner)
    path = f"/dashboard/tokens/{Token.objects.get().pk}/revoke"
    assert signed_in(stranger).post(path).status_code == 404
    assert signed_in(owner).get(path).status_code == 405
    assert whoami(secret).status_code == 200
    signed_in(owner).post(path)
    assert whoami(secret).status_code == 401


def test_tokens_that_must_not_work(owner, stranger, token_for, whoami):
    inactive = token_for(stranger)
    User.objects.filter(pk=stranger.pk).update(is_active=False)
    expired = token_for(owner, expires_at=timezone.now())
    for secret in (inactive, expired, token_for(owner, revoked=True), "", "smk_x", "\0é"):
        response = whoami(secret)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
        assert response.json()["error"] == response.json()["detail"]


def test_a_session_is_no_token(owner, signed_in):
    assert signed_in(owner).post("/api/v1/auth/logout").status_code == 401


def test_clean_up_keeps_what_still_works(owner, token_for, whoami):
    token_for(owner, expires_at=timezone.now() - timedelta(days=31))
    lasting = token_for(owner)
    clean_up()
    assert Token.objects.count() == 1
    assert whoami(lasting).status_code == 200


def test_the_dashboard_lists_one_s_own_things_in_pages(
    client, visit, co_owner, publish, token_for, django_assert_max_num_queries
):
    package = publish("acme").package
    publish("elsewhere")
    for _ in range(21):
        token_for(co_owner, namespace="acme")
    client.force_login(co_owner)
    with django_assert_max_num_queries(12):
        page = visit("/dashboard")
    links = [link["href"] for link in page.select("a[href$='/settings']")]
    assert links == [f"{package.get_absolute_url()}/settings"]
    assert len(page.select("[action$=revoke]")) == 20
    assert len(visit("/dashboard?tokens=2&packages=%00").select("[action$=revoke]")) == 1
