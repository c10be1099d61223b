import pytest


@pytest.fixture(autouse=True)
def _private_site(settings):
    settings.PRIVATE_SITE = True


@pytest.fixture
def bearer(token_for):
    """`bearer(user, revoked=True)` is the headers of a request with a new token."""
    return lambda user, **options: {"Authorization": f"Bearer {token_for(user, **options)}"}


@pytest.fixture
def cookies(signed_in):
    """`cookies(user)` is the headers of a request from a browser that has just signed in."""

    def sign_in(user):
        key = signed_in(user).cookies["sessionid"].value
        return {"Cookie": f"sessionid={key}; csrftoken={'a' * 32}", "Accept": "text/html"}

    return sign_in
