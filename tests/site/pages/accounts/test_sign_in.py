import pytest
from django.test import Client
from django.urls import get_resolver

from marketplace.site.accounts.models import Namespace, User, namespace_name
from marketplace.site.accounts.namespaces import RESERVED
from marketplace.site.pages.accounts.sign_in import SIGN_UPS_PER_HOUR
from tests.fixtures.accounts import PASSWORD

pytestmark = pytest.mark.django_db


def sign_up(client, name, password=PASSWORD):
    return client.post("/accounts/signup/", {"username": name, "password1": password})


def sign_in(name, password=PASSWORD, address="192.0.2.1", **fields):
    form = {"login": name, "password": password, **fields}
    return Client(REMOTE_ADDR=address).post("/accounts/login/", form)


def test_signing_up_makes_a_personal_namespace(client):
    assert sign_up(client, "Ada-L").url == "/dashboard"
    namespace = Namespace.objects.get()
    assert (namespace.name, namespace.kind) == ("ada-l", "user")
    assert list(namespace.owners.all()) == [namespace.primary_owner] == [User.objects.get()]
    assert sign_in("ADA-l").url == "/dashboard"


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Examples", "reserved"),
        ("API", "reserved"),
        ("OWNER", "taken"),
        ("Acme", "taken"),
        ("imported", "taken"),
        ("a--b", "single inner hyphens"),
        ("аcme", "letters, digits"),
        ("\u212aelvin", "letters, digits"),
        ("a" * 65, "up to 64"),
    ],
)
def test_a_name_that_is_not_free_is_refused(client, owner, publish, name, reason):
    Namespace.objects.create(name="imported")
    assert reason in sign_up(client, name).text
    assert list(User.objects.all()) == [owner]
    assert not Namespace.objects.get(name="imported").owners.exists()


def first_segments(patterns):
    for pattern in patterns:
        if route := str(pattern.pattern):
            yield route.partition("/")[0]
        else:
            yield from first_segments(getattr(pattern, "url_patterns", []))


def test_every_site_path_is_reserved():
    for segment in set(first_segments(get_resolver().url_patterns)) - RESERVED:
        with pytest.raises(ValueError, match="A name has"):
            namespace_name(segment)


def test_a_weak_password_is_refused(client):
    assert "too common" in sign_up(client, "ada", "password123").text
    assert not User.objects.exists()


def test_sign_ups_can_be_closed(client, settings, visit):
    settings.SIGNUPS_OPEN = False
    assert "Sign-ups are closed" in sign_up(client, "ada").text
    assert not User.objects.exists()
    assert not visit("/accounts/login/").select("a[href*=signup]")


def test_without_mail_no_page_promises_any(client, owner, visit):
    pages = [visit("/accounts/login/"), visit("/accounts/signup/")]
    client.force_login(owner)
    pages += [visit("/dashboard"), visit("/accounts/password/change/")]
    for page in pages:
        assert "mail" not in page.main.text.lower()
        assert not page.select("a[href*=reset], a[href*=email]")
    for path in ("email/", "password/reset/", "github/login/"):
        visit(f"/accounts/{path}", 404)


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/device?code=X", "/device?code=X"), ("//other.test/", "/dashboard")],
)
def test_signing_in_leads_only_to_this_site(owner, wanted, reached):
    assert sign_in("owner", next=wanted).url == reached


def test_guessing_is_stopped_without_locking_the_owner_out(owner):
    assert {sign_in("Owner", "wrong").status_code for _ in range(10)} == {200}
    refused = sign_in("owner")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 600
    assert sign_in("owner", address="192.0.2.2").status_code == 302


def test_right_passwords_do_not_count_as_guesses(owner):
    assert {sign_in("owner").status_code for _ in range(12)} == {302}


def test_sign_ups_from_one_address_are_limited(client):
    for _ in range(SIGN_UPS_PER_HOUR):
        client.post("/accounts/signup/")
    assert sign_up(client, "ada").status_code == 429
    assert sign_up(Client(REMOTE_ADDR="192.0.2.2"), "ada").status_code == 302


def test_the_admin_signs_in_through_the_same_form(client, owner):
    User.objects.update(is_staff=True)
    response = client.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert response.url.startswith("/accounts/login/")
    assert "sessionid" not in client.cookies


def test_an_inactive_account_cannot_sign_in(owner):
    User.objects.update(is_active=False)
    assert sign_in("owner").url == "/accounts/inactive/"


def test_signing_out_takes_a_post_and_leaves_no_session(owner, signed_in):
    browser = signed_in(owner)
    browser.get("/accounts/logout/")
    assert browser.get("/dashboard").status_code == 200
    browser.post("/accounts/logout/")
    assert not browser.cookies["sessionid"].value
