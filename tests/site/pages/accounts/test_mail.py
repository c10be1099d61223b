import re

import pytest
from django.test import Client
from django.utils import timezone

from marketplace.site.accounts import mail, sign_ups
from marketplace.site.accounts.models import Namespace, User
from marketplace.site.accounts.tasks import clean_up
from tests.fixtures.accounts import PASSWORD
from tests.services.server import free_port

pytestmark = pytest.mark.usefixtures("db", "with_mail")

ADA = {"username": "ada", "email": "ada@example.test", "password1": PASSWORD}


def link_in(message):
    return re.search(r"http://market\.test(/\S+)", message.body)[1]


def sign_in(login, password=PASSWORD):
    return Client().post("/accounts/login/", {"login": login, "password": password})


def ask_for_reset(host="market.test"):
    return Client(HTTP_HOST=host).post("/accounts/password/reset/", ADA, follow=True)


def change_address(browser, email):
    asked = browser.post("/accounts/email/", {"email": email, "action_add": ""})
    if asked.url.startswith("/accounts/reauthenticate/"):
        browser.post(asked.url, {"password": PASSWORD})


def works(reset_link):
    return "no longer works" not in Client().get(reset_link, follow=True).text


@pytest.fixture
def ada(client, mailoutbox):
    client.post("/accounts/signup/", ADA)
    client.post(link_in(mailoutbox.pop()))


def test_an_address_is_verified_before_the_first_sign_in(client, mailoutbox):
    client.post("/accounts/signup/", ADA)
    assert sign_in("ada").url == "/accounts/confirm-email/"
    assert client.post(link_in(mailoutbox[0])).url == "/dashboard"
    assert sign_in("Ada@example.test").url == "/dashboard"


def test_a_password_is_reset_by_a_link_that_ignores_the_host_header(ada, mailoutbox):
    ask_for_reset(host="forged.test")
    assert "forged" not in mailoutbox[0].message().as_string()
    browser = Client()
    form = browser.get(link_in(mailoutbox[0])).url
    browser.post(form, {"password1": "a newer secret", "password2": "a newer secret"})
    assert sign_in("ada").status_code == 200
    assert sign_in("ada", "a newer secret").url == "/dashboard"


def test_a_known_address_is_not_given_away_by_signing_up(ada, mailoutbox):
    response = Client(HTTP_HOST="forged.test").post("/accounts/signup/", ADA | {"username": "eve"})
    assert response.url == "/accounts/confirm-email/"
    assert User.objects.count() == 1
    assert "forged" not in mailoutbox[0].body


def test_without_site_url_links_are_made_only_for_loopback(ada, settings, mailoutbox):
    settings.SITE_URL = ""
    assert "could not be sent" in ask_for_reset(host="forged.test").text
    assert not mailoutbox
    ask_for_reset(host="localhost:8000")
    assert "http://localhost:8000/accounts/password/reset/key/" in mailoutbox[0].body


def test_one_address_cannot_be_flooded(ada, mailoutbox):
    for _ in range(mail.MAILS_TO_ONE_ADDRESS_PER_HOUR + 2):
        ask_for_reset()
    assert len(mailoutbox) == mail.MAILS_TO_ONE_ADDRESS_PER_HOUR - 1  # one verified it


def test_a_mail_server_that_is_down_is_reported(ada, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    bob = ADA | {"username": "bob", "email": "bob@example.test"}
    for page in (ask_for_reset(), Client().post("/accounts/signup/", bob, follow=True)):
        assert "could not be sent" in page.text
        assert not re.search("We sent|Check your mail", page.text)


def test_an_account_from_before_mail_signs_in_and_adds_an_address(owner, signed_in, mailoutbox):
    assert sign_in("owner").url == "/dashboard"
    browser = signed_in(owner)
    change_address(browser, "owner@example.test")
    assert sign_in("owner").url == "/dashboard"  # a mistyped address must not lock them out
    browser.post(link_in(mailoutbox[0]))
    assert sign_in("owner@example.test").url == "/dashboard"


def test_an_unverified_address_gets_no_reset_and_is_not_taken(ada, client, mailoutbox):
    change_address(client, "eve@example.test")
    Client().post("/accounts/signup/", ADA | {"username": "bob", "email": "bob@example.test"})
    mailoutbox.clear()
    for email in ("eve@example.test", "Bob@example.test"):
        assert Client().post("/accounts/password/reset/", {"email": email}).url.endswith("/done/")
    assert not mailoutbox

    eve = Client()
    eve.post("/accounts/signup/", ADA | {"username": "eve", "email": "eve@example.test"})
    assert eve.post(link_in(mailoutbox[0])).url == "/dashboard"


def test_a_reset_is_asked_for_in_any_letter_case(ada, mailoutbox):
    Client().post("/accounts/password/reset/", {"email": "ADA@Example.test"})
    assert works(link_in(mailoutbox[0]))


def test_an_address_change_needs_the_password(ada, client, mailoutbox):
    asked = client.post("/accounts/email/", {"email": "new@example.test", "action_add": ""})
    assert "not your password" in client.post(asked.url, {"password": "wrong"}).text
    assert not mailoutbox
    assert User.objects.get().emailaddress_set.count() == 1


def test_the_old_address_is_told_even_after_a_flood_of_resets(ada, client, mailoutbox):
    for _ in range(mail.MAILS_TO_ONE_ADDRESS_PER_HOUR):
        ask_for_reset()
    mailoutbox.clear()
    change_address(client, "o'new@example.test")
    client.post("/accounts/email/", {"email": ADA["email"], "action_remove": ""})
    client.post(link_in(mailoutbox.pop()))
    assert [message.to for message in mailoutbox] == [[ADA["email"]]] * 2
    assert all("o'new@example.test" in message.body for message in mailoutbox)


def test_a_reset_link_ends_with_its_address(ada, client, mailoutbox):
    ask_for_reset()
    link = link_in(mailoutbox[0])
    assert works(link)
    for email in ("new@example.test", ADA["email"]):
        change_address(client, email)
        client.post(link_in(mailoutbox[-1]))
        assert User.objects.get().email == email
        assert not works(link)


def test_signing_up_again_corrects_a_mistyped_address(client, mailoutbox):
    client.post("/accounts/signup/", ADA | {"email": "ada@exmaple.test"})
    assert "taken" in Client().post("/accounts/signup/", ADA | {"password1": "a wrong guess"}).text
    client.post("/accounts/signup/", ADA)
    assert "no longer works" in Client().get(link_in(mailoutbox[0])).text
    assert client.post(link_in(mailoutbox[1])).url == "/dashboard"
    assert "taken" in Client().post("/accounts/signup/", ADA).text


def test_only_abandoned_sign_ups_are_deleted(ada, owner, acme):
    def sign_up(name):
        Client().post("/accounts/signup/", ADA | {"username": name, "email": f"{name}@x.test"})

    sign_up("abandoned")
    sign_up("invited")
    acme.owners.add(User.objects.get(username="invited"))
    User.objects.update(date_joined=timezone.now() - sign_ups.TIME_TO_VERIFY)
    sign_up("recent")
    clean_up()
    assert {user.username for user in User.objects.all()} == {"ada", "owner", "invited", "recent"}
    assert not Namespace.objects.filter(name="abandoned").exists()


def test_someone_with_a_password_is_asked_for_it_and_not_to_sign_in_again(client, ada):
    assert client.get("/accounts/reauthenticate/again/").url == "/accounts/reauthenticate/"
