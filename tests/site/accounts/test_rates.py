from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_network

import pytest
from django.db import connection
from django.test import Client, RequestFactory
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from marketplace.site.accounts.tasks import clean_up
from marketplace.site.api.accounts import DEVICE_CODES_PER_HOUR
from marketplace.site.common import rates
from marketplace.site.common.models import RateWindow
from marketplace.site.common.proxies import trusted_proxies

PROXY = "10.0.0.1"


@pytest.fixture(autouse=True)
def _behind_a_proxy(settings):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/8")]


def is_allowed(limit):
    try:
        rates.spend("test", "192.0.2.1", limit, rates.HOUR)
    except rates.RateLimited:
        return False
    return True


def seen_as(peer, forwarded_for):
    request = RequestFactory().get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded_for)
    return trusted_proxies(rates.client_address)(request)


@pytest.mark.both_databases
def test_no_use_is_lost_when_many_spend_at_once(transactional_db):
    def attempts(_):
        try:
            return sum(is_allowed(25) for _ in range(10))
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(attempts, range(6))) == 25


@pytest.mark.both_databases
def test_a_window_ends_and_its_row_holds_no_address(db):
    assert [is_allowed(1), is_allowed(1)] == [True, False]
    assert "192.0.2" not in str(RateWindow.objects.values().get())
    clean_up()
    assert RateWindow.objects.update(ends_at=timezone.now()) == 1
    assert [is_allowed(1), is_allowed(1)] == [True, False]
    RateWindow.objects.update(ends_at=timezone.now())
    clean_up()
    assert not RateWindow.objects.exists()


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client"),
    [
        ("192.0.2.1", "192.0.2.9", "192.0.2.1"),
        (PROXY, "192.0.2.9, 192.0.2.1, 10.0.0.2", "192.0.2.1"),
        (f"::ffff:{PROXY}", "192.0.2.1:443", "192.0.2.1"),
        (PROXY, "[2001:db8::1:2]:443", "2001:0db8:0000:0000::/64"),
        (PROXY, "192.0.2.9, junk", PROXY),
        (PROXY, "", PROXY),
    ],
)
def test_whose_word_counts(peer, forwarded_for, client):
    assert seen_as(peer, forwarded_for) == client


@given(st.text() | st.ip_addresses().map(str))
def test_nothing_that_a_client_sends_changes_its_address(claim):
    assert seen_as(PROXY, f"{claim}, 192.0.2.1") == "192.0.2.1"


def test_one_client_behind_a_proxy_cannot_spend_another_s_quota(publish):
    files = {f".sandcastle/prompt-{n}.md": f"Prompt {n}" for n in range(40)}
    version = publish(files=files)
    greedy, other = (Client(REMOTE_ADDR=PROXY, HTTP_X_FORWARDED_FOR=f"192.0.2.{n}") for n in (1, 2))
    for _ in range(DEVICE_CODES_PER_HOUR):
        greedy.post("/api/v1/auth/device", {}, "application/json")
    refused = greedy.post("/api/v1/auth/device", {}, "application/json")
    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= rates.HOUR

    assert other.post("/api/v1/auth/device", {}, "application/json").status_code == 200
    assert other.get(f"/api/v1/workflows/{version.package.handle}").status_code == 200
    for path, text in files.items():
        assert other.get(f"{version.get_absolute_url()}/raw/{path}").text == text


def test_the_scheme_is_settled_before_the_cache(db):
    def canonical_is_https(peer, scheme):
        client = Client(REMOTE_ADDR=peer, HTTP_X_FORWARDED_PROTO=scheme)
        return '"canonical" href="https:' in client.get("/tags").text

    assert canonical_is_https(PROXY, "https")
    assert not canonical_is_https(PROXY, "http")
    assert not canonical_is_https("192.0.2.1", "https")
