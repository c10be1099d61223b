"""Every URL pattern of a private site, as a stranger, a revoked token and a member."""

import re
import runpy
import uuid
from urllib.parse import quote

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, include, resolve
from django.urls import path as route
from django.utils.regex_helper import normalize

import marketplace.settings
from marketplace.site.common.access import open_to_strangers
from marketplace.site.common.http import is_api

BROWSER = {"Accept": "text/html,*/*;q=0.8"}
SECRET = "hushhush"

# Signing in is all that answers a stranger. Add to these only what that needs.
OPEN_PAGES = {
    *("account_login", "account_logout", "account_signup", "account_inactive"),
    *("account_email_verification_sent", "account_confirm_email"),
    *("account_reset_password", "account_reset_password_done"),
    *("account_reset_password_from_key", "account_reset_password_from_key_done"),
    *("company_login", "company_callback"),
    *("github_login", "github_callback", "socialaccount_signup"),
    *("socialaccount_login_cancelled", "socialaccount_login_error"),
}
OPEN_POSTS = {
    *("api-1:start_login", "api-1:poll_login", "api-1:refresh_login"),
    *("api-1:exchange_id_token", "api-1:create_release"),  # a CI job's token is no member's
}

EXISTING = {
    "kind": "w",
    "author": "acme",
    "slug": SECRET,
    "number": "1.0.0",
    "version": "1.0.0",
    "before": "1.0.0",
    "after": "1.0.0",
    "path": ".sandcastle/main.ts",
    "tag": SECRET,
    "host": "github.com",
    "owner": "acme",
    "name": "acme",
}
MISSING = EXISTING | {"author": "nobody", "slug": "absent", "tag": "absent", "name": "nobody"}
# For a parameter that names nothing in the catalogue, or that is not of its usual type.
OTHERS = ("1", str(uuid.UUID(int=1)), "accounts")


def patterns(resolver=None, prefix=""):
    """The regular expression of each route, with those of the includes above it."""
    for each in (resolver or get_resolver()).url_patterns:
        regex = prefix + each.pattern.regex.pattern.removeprefix("^")
        yield from patterns(each, regex) if isinstance(each, URLResolver) else [regex]


def address(regex, values):
    """A path that the pattern matches."""
    template, names = normalize(re.sub(r"\(\?:/\|\$\)$", "/", regex))[0]
    for other in OTHERS:
        for known in (values, values | {"number": other}):
            text = template % {name: known.get(name, other) for name in names}
            if re.match(regex, text):
                return f"/{text}"
    raise AssertionError(f"Give the parameters of {regex} a value.")


def addresses(values):
    found = [address(regex, values) for regex in patterns()]
    decks = [address(regex, values | {"kind": "d"}) for regex in patterns() if "<kind>" in regex]
    return found + decks


def is_open(path, method):
    name = resolve(path).view_name
    return name in OPEN_PAGES or (method == "POST" and name in OPEN_POSTS)


def seen(response, path):
    """All that a visitor gets, but for the address that they asked for."""
    headers = dict(response.headers)
    assert "private" in headers["Cache-Control"] and "public" not in headers["Cache-Control"]
    if "Location" in headers:
        headers["Location"] = headers["Location"].removesuffix(f"={quote(path)}")
    return response.status_code, headers, response.content


@pytest.fixture
def catalogue(publish, publish_deck, indexed, owner):
    publish(slug=SECRET, tags=[SECRET])
    publish_deck(f"@acme/{SECRET}")
    indexed("github.com/acme/acme")


@pytest.mark.usefixtures("catalogue", "listed_static_files")
def test_every_route_gives_an_outsider_one_answer(owner, bearer, cookies):
    signed_out = cookies(owner)
    Client().post("/accounts/logout/", headers=signed_out)
    outsiders = {
        "a program": {},
        "a browser": BROWSER,
        "an ended session": signed_out,
        "a revoked token": bearer(owner, revoked=True),
    }
    odd = ["/nowhere", f"/w/acme/{SECRET}/", f"/W/ACME/{SECRET}", f"/w/acme/{SECRET[:-1]}"]
    odd += ["/admin", "/metrics", "/static/absent.css", "/api/v1/nowhere", "/api/v2"]
    walked = sorted({*addresses(EXISTING), *addresses(MISSING)})
    assert len(walked) > 150
    for who, headers in outsiders.items():
        client = Client(headers=headers)
        for method in ("GET", "POST"):
            answers = {}
            for path in [*(it for it in walked if not is_open(it, method)), *odd]:
                client.cookies.clear()
                response = client.generic(method, path)
                kind = is_api(response.wsgi_request)
                answer = seen(response, path if method == "GET" else "/")
                assert answer == answers.setdefault(kind, answer), (who, method, path)
            assert answers[True][0] == 401
            assert b"sandmarket login --registry http://testserver" in answers[True][2]
            status, sent, _ = answers[False]
            if "Accept" in headers:
                assert (status, sent["Location"].partition("?")[0]) == (302, "/accounts/login/")
            else:
                assert status == 401


@pytest.mark.usefixtures("catalogue", "with_mail", "github", "listed_static_files")
def test_the_open_routes_answer_and_ask_for_nothing_private(client):
    opened = [path for path in addresses(EXISTING) if is_open(path, "POST")]
    assert {resolve(path).view_name for path in opened} == OPEN_PAGES | OPEN_POSTS
    for path in opened:
        ask = client.get if is_open(path, "GET") else client.post
        response = ask(path)
        text = response.content.decode()
        assert "This site is private" not in text and SECRET not in text, path
        assert "private" in response["Cache-Control"], path
        frame = re.sub(r"(?s)<main.*</main>", "", text)
        for link in re.findall(r'(?:href|src|action|content)="(?:http://[\w.]+)?(/[^"?]*)', frame):
            assert link in ("/", path) or link.startswith("/static/") or is_open(link, "GET"), path
    for path in ("/healthz", "/readyz", "/static/favicon.svg"):
        assert client.get(path).status_code == 200


@pytest.mark.usefixtures("catalogue")
def test_every_route_lets_a_member_in(owner, bearer, cookies):
    for headers in (bearer(owner, read_only=True), cookies(owner)):
        client, answered = Client(headers=headers), 0
        for path in addresses(EXISTING):
            response = client.get(path)
            status, sent, _ = seen(response, path)
            assert (status == 401) == ("Cookie" in headers and is_api(response.wsgi_request)), path
            if "Cookie" in headers and not path.startswith("/admin/"):
                assert not sent.get("Location", "").startswith("/accounts/login/"), path
            answered += status == 200
        assert answered > 50


@pytest.mark.usefixtures("catalogue")
def test_a_strangers_publish_learns_nothing(client, owner, bearer):
    for headers in ({}, bearer(owner, revoked=True)):
        existing, missing = (
            seen(client.post(f"/api/v1/releases?author={name}", headers=headers), "")
            for name in ("acme", "nobody")
        )
        assert existing == missing
        assert existing[0] == 401


urlpatterns = [
    route("new", lambda request: HttpResponse()),
    route("new-and-open", open_to_strangers(lambda request: HttpResponse())),
    route("", include("marketplace.urls")),
]


@pytest.mark.urls(__name__)
def test_a_new_route_is_private_unless_it_says_otherwise(client, owner, bearer):
    assert client.get("/new").status_code == 401
    assert client.get("/new", headers=bearer(owner)).status_code == 200
    assert client.get("/new-and-open").status_code == 200


def test_a_token_sends_no_form(client, owner, bearer, publish):
    publish()
    assert client.post("/w/acme/demo/1.0.0/report", headers=bearer(owner)).status_code == 401


def test_signing_in_leads_back_to_the_page(client, owner, publish):
    publish()
    form = client.get("/browse?q=demo", headers=BROWSER).url
    page = client.post(form, {"login": "owner", "password": "dunes at low tide"}, follow=True)
    assert page.redirect_chain == [("/browse?q=demo", 302)]
    assert b"acme/demo" in page.content


def test_a_private_site_takes_no_sign_ups_unless_told_to(monkeypatch, tmp_path):
    def read(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        found = runpy.run_path(marketplace.settings.__file__)
        return found["PRIVATE_SITE"], found["SIGNUPS_OPEN"]

    assert read(SANDMARKET_DATA=str(tmp_path)) == (False, True)
    assert read(ACCESS=" Private ") == (True, False)
    assert read(SIGNUPS="open") == (True, True)
    with pytest.raises(ImproperlyConfigured, match="ACCESS"):
        read(ACCESS="closed")
