import pytest
from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from marketplace.site.accounts.models import Token

FIELDS = "login password username email password1 password2 oldpassword name limit code answer "
FIELDS += "next account action_add"
OPEN_FORMS = ["/accounts/login/", "/accounts/signup/", "/accounts/password/reset/"]
SIGNED_IN_FORMS = [
    "/accounts/email/",
    "/accounts/github/",
    "/accounts/password/change/",
    "/dashboard/owners/acme",
    "/dashboard/teams/new",
    "/dashboard/tokens/new",
    "/device",
]

pytestmark = pytest.mark.both_databases


@pytest.fixture
def public_pages(publish):
    return ["/", "/browse", "/tags", "/docs", "/u/acme", publish().package.get_absolute_url()]


@pytest.mark.parametrize("stranger_first", [True, False])
def test_signed_in_pages_and_the_cache_never_meet(owner, signed_in, public_pages, stranger_first):
    browser = signed_in(owner)
    for path in public_pages:
        if stranger_first:
            Client().get(path)
        personal, anonymous = browser.get(path), Client().get(path)
        assert "Signed in as owner" in personal.text
        assert "private" in personal["Cache-Control"]
        assert "Signed in as" not in anonymous.text


def test_strangers_get_no_cookie(public_pages):
    for path in [*public_pages, "/nowhere", "/dashboard"]:
        assert not Client().get(path).cookies, path


@pytest.mark.usefixtures("with_mail", "github")
@pytest.mark.parametrize(("text", "charset"), [("a\0b", "utf-8"), ("a+2AA-b", "utf-7")])
def test_nul_and_surrogates_get_a_clean_answer(owner, signed_in, text, charset):
    assert text.encode().decode(charset) in ("a\0b", "a\ud800b")
    fields = dict.fromkeys(FIELDS.split(), text) | {"days": "7"}
    body, kind = encode_multipart(BOUNDARY, fields), f"{MULTIPART_CONTENT}; charset={charset}"
    for browser, paths in ((Client(), OPEN_FORMS), (signed_in(owner), SIGNED_IN_FORMS)):
        for path in paths:
            assert browser.generic("POST", path, body, kind).status_code in (200, 404), path
            assert browser.get(f"{path}?code=%00&next=/%00%ED%A0%80").status_code in (200, 404)
    assert set(Token.objects.values_list("name", flat=True)) <= {"a+2AA-b"}


def test_numbers_too_large_for_the_database_are_not_found(owner, signed_in):
    for path in ("/dashboard/tokens/{}/revoke", "/dashboard/owners/acme/{}/remove"):
        assert signed_in(owner).post(path.format("9" * 30)).status_code == 404
