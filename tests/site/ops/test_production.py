import pytest
from django.core.exceptions import ImproperlyConfigured

from marketplace.site.common.production import listed, refuse_unsafe
from tests.services.server import free_port

TRIAL = {"DATABASE_URL": "postgres://127.0.0.1:1/site", "REDIS_URL": "redis://127.0.0.1:1"}
SAFE = TRIAL | {"SITE_URL": "https://market.example", "SECRET_KEY": "0123456789abcdef" * 4}


@pytest.mark.parametrize(
    "environment",
    [
        SAFE,
        TRIAL,
        TRIAL | {"SITE_URL": "http://localhost:8000/", "SECRET_KEY": "x", "SANDMARKET_HOST": "::1"},
        {"SANDMARKET_HOST": "0.0.0.0", "ALLOWED_HOSTS": "*"},
        {"SITE_URL": "https://market.example"},
        SAFE | {"SITE_URL": "http://market.internal"},
        SAFE | {"SITE_URL": "http://192.168.1.5:8000"},
    ],
)
def test_safe_settings_and_trials_start(environment):
    assert refuse_unsafe(environment) is None


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SECRET_KEY", ""),
        ("SECRET_KEY", "change-me"),
        ("SECRET_KEY", "ab" * 40),
        ("METRICS_TOKEN", "metrics"),
        ("SITE_URL", ""),
        ("SITE_URL", "http://market.example"),
        ("SITE_URL", "market.example"),
        ("SITE_URL", "https://market.example/sandmarket"),
        ("SITE_URL", "https://market.example:port"),
        ("ALLOWED_HOSTS", "other.example,*"),
        ("TRUSTED_PROXIES", "127.0.0.1, 0.0.0.0/0"),
        ("TRUSTED_PROXIES", "::/0"),
    ],
)
def test_an_unsafe_setting_is_named(name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^{name} "):
        refuse_unsafe(SAFE | {"SANDMARKET_HOST": "0.0.0.0", name: value})


def test_a_list_of_hosts_may_be_spaced_and_in_any_case():
    assert listed({"HOSTS": "A.example, b.example,"}, "HOSTS") == ["a.example", "b.example"]


@pytest.mark.parametrize("verb", ["serve", "worker"])
def test_the_refusal_is_one_line(cli, tmp_path, verb):
    port = ["--port", str(free_port())] if verb == "serve" else []
    result = cli(verb, *port, env=SAFE | {"SECRET_KEY": "", "SANDMARKET_DATA": str(tmp_path)})
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert line.startswith("error: SECRET_KEY must be set")
