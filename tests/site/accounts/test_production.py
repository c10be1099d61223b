"""Settings that are read once, at start."""

import httpx
import pytest

HTTPS = {"SITE_URL": "https://market.test", "TRUSTED_PROXIES": "10.0.0.0/8, 127.0.0.1"}


def test_a_site_behind_https(site):
    running = site(**HTTPS, EMAIL_URL="consolemail://")
    report = running.manage("check", "--deploy", "--fail-level=WARNING")
    assert "no issues (0 silenced)" in report

    def get(path, scheme):
        return httpx.get(running.url + path, headers={"X-Forwarded-Proto": scheme}, trust_env=False)

    assert get("/healthz", "http").status_code == 200
    assert "max-age" in get("/tags", "https").headers["Strict-Transport-Security"]
    assert get("/tags", "http").headers["Location"] == "https://market.test/tags"
    form = get("/accounts/signup/", "")  # a proxy that says nothing causes no redirect loop
    assert "Secure" in form.headers["Set-Cookie"]
    assert 'type="email"' in form.text


@pytest.mark.parametrize(("name", "value"), [("SIGNUPS", "no"), ("TRUSTED_PROXIES", "nginx")])
def test_a_setting_that_cannot_be_meant_stops_the_site(cli, tmp_path, name, value):
    result = cli("manage", "check", env={"SANDMARKET_DATA": str(tmp_path), name: value})
    assert result.returncode == 1
    assert name in result.stderr.splitlines()[-1]
