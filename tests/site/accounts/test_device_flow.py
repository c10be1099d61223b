from datetime import timedelta

import jwt
import pytest
from django.test import Client
from django.utils import timezone

from marketplace.site.accounts.models import DeviceRequest, Token, User
from marketplace.site.api.accounts import DEVICE_CODES_PER_HOUR
from marketplace.site.common import rates

pytestmark = pytest.mark.django_db


def call(operation, body):
    """As jvc does: no cookie, and no CSRF token."""
    client = Client(enforce_csrf_checks=True, headers={"User-Agent": "jvc/1.0"})
    return client.post(f"/api/v1/auth/{operation}", body, "application/json")


@pytest.fixture
def codes():
    return call("device", {}).json()


@pytest.fixture
def answer(codes, owner, signed_in):
    form = {"code": codes["userCode"]}
    return lambda choice: signed_in(owner).post("/device", form | {"answer": choice})


@pytest.fixture
def login(codes, answer):
    answer("approve")
    return call("token", codes).json()


def test_a_login_has_what_jvc_reads(login, owner, whoami, signed_in):
    assert None not in login.values()
    assert (login["subject"], login["accountId"]) == (str(owner.pk), owner.pk)
    claims = jwt.decode(login["token"], options={"verify_signature": False})
    assert (claims["sub"], claims["login"]) == (str(owner.pk), "owner")
    assert claims["exp"] - claims["iat"] == login["expiresIn"] == 30 * 24 * 3600
    assert whoami(login["token"]).json()["namespaces"] == ["acme", "owner"]
    assert "<strong>jvc</strong>" in signed_in(owner).get("/dashboard").text
    assert whoami(jwt.encode(claims, "k" * 32)).status_code == 401
    assert whoami(login["refreshToken"]).status_code == 401


def test_waiting_and_polling_too_fast(codes):
    assert call("token", codes).status_code == 202
    DeviceRequest.objects.update(polled_at=timezone.now() + timedelta(minutes=1))
    hasty = call("token", codes)
    assert (hasty.status_code, hasty["Retry-After"]) == (429, str(codes["interval"]))


def test_only_a_confirmed_post_approves(codes, owner, signed_in):
    typed = codes["userCode"].lower().replace("-", " ")
    assert Client().get(codes["verificationUriComplete"]).url.startswith("/accounts/login/")
    page = signed_in(owner).get("/device", {"code": typed, "answer": "approve"})
    assert codes["userCode"] in page.text
    forger = Client(enforce_csrf_checks=True)
    forger.force_login(owner)
    assert forger.post("/device", {"code": typed, "answer": "approve"}).status_code == 403
    assert call("token", codes).status_code == 202


def test_a_denial_stands(codes, answer):
    answer("deny")
    assert answer("approve").status_code == 404
    assert call("token", codes).status_code == 403


def test_a_code_expires(codes, answer):
    DeviceRequest.objects.update(expires_at=timezone.now())
    assert answer("approve").status_code == 404
    assert call("token", codes).status_code == 410


@pytest.mark.both_databases
def test_a_code_gives_one_login(codes, login):
    assert call("token", codes).status_code == 400


@pytest.mark.parametrize(
    "body",
    ["", "{}", "[", "[" * 9999, b"\xff", '{"deviceCode": 1, "refreshToken": null}']
    + [
        f'{{"name": "{c}", "deviceCode": "{c}", "refreshToken": "{c}"}}'
        for c in (r"\u0000", r"\ud800")
    ],
    ids=range(8),
)
@pytest.mark.both_databases
def test_any_body_gets_the_protocol_s_answers(owner, token_for, body):
    token_for(owner)  # which has an empty refresh digest
    assert call("device", body).status_code == 200
    for operation, status in (("token", 400), ("refresh", 401)):
        response = call(operation, body)
        assert response.status_code == status
        assert response.json()["error"]


@pytest.mark.both_databases
def test_refreshing_replaces_both_secrets_even_after_expiry(login, whoami):
    Token.objects.update(expires_at=timezone.now())
    renewed = call("refresh", login).json()
    assert whoami(renewed["token"]).status_code == 200
    assert whoami(login["token"]).status_code == call("refresh", login).status_code == 401
    assert Token.objects.count() == 1


@pytest.mark.parametrize(
    "end",
    [
        lambda: Token.objects.revoke(),
        lambda: User.objects.update(is_active=False),
        lambda: Token.objects.update(expires_at=timezone.now() - timedelta(days=31)),
    ],
)
def test_an_ended_login_cannot_be_refreshed(login, end):
    end()
    assert call("refresh", login).status_code == 401


def test_device_codes_are_limited():
    for _ in range(DEVICE_CODES_PER_HOUR):
        rates.spend("device-code", "127.0.0.1", DEVICE_CODES_PER_HOUR, rates.HOUR)
    refused = call("device", {})
    assert refused.status_code == 429
    assert "300 an hour" in refused.json()["error"]
    assert int(refused["Retry-After"]) > 0


def test_an_expired_login_is_marked_while_it_can_be_renewed(login, owner, signed_in):
    assert "Expired" not in signed_in(owner).get("/dashboard").text
    Token.objects.update(expires_at=timezone.now())
    page = signed_in(owner).get("/dashboard").text
    assert "Expired" in page
    assert "can be renewed until" in page
