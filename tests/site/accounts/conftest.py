import pytest
from django.test import Client


@pytest.fixture
def signed_in():
    """`signed_in(user)` is a browser of that person's own."""

    def open_browser(user):
        browser = Client()
        browser.force_login(user)
        return browser

    return open_browser


@pytest.fixture
def whoami(db):
    def ask(token):
        return Client().get("/api/v1/auth/whoami", headers={"Authorization": f"Bearer {token}"})

    return ask


@pytest.fixture
def with_mail(settings):
    """The settings that EMAIL_URL brings. Django's test runner collects the mail."""
    settings.EMAIL_URL = "memorymail://"
    settings.SITE_URL = "http://market.test"
    settings.ACCOUNT_SIGNUP_FIELDS = ["username*", "email*", "password1*"]
    settings.ACCOUNT_LOGIN_METHODS = {"username", "email"}
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"
