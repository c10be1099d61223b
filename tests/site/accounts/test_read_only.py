"""Tokens that read, and change nothing."""

import io
import re

import pytest
from django.core.management import call_command
from django.test import Client

from marketplace.site.accounts.models import Token
from marketplace.site.api.router import api
from marketplace.site.ops.tokens import lacks_valid_token

JENNIFER = [f"/jennifer/v1/{verb}" for verb in ("publish", "yank", "unyank", "claim", "owners")]


@pytest.fixture
def header(owner, token_for):
    return {"Authorization": f"Bearer {token_for(owner, read_only=True)}"}


def test_every_write_is_refused_from_its_headers(header, rf):
    writes = [
        (method, path)
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
        if method != "get" and operation.get("security") and not path.endswith("/logout")
    ]
    assert ("post", "/api/v1/releases") in writes
    for method, path in writes + [("post", path) for path in JENNIFER]:
        response = Client().generic(method.upper(), path, headers=header)
        assert response.status_code == 403, path
        assert "read-only" in response.json()["error"]
        assert lacks_valid_token(rf.generic(method.upper(), path, headers=header))


def test_it_can_revoke_itself(header, client):
    assert client.post("/api/v1/auth/logout", headers=header).status_code == 204
    assert client.get("/api/v1/auth/whoami", headers=header).status_code == 401


def test_the_dashboard_makes_and_marks_one(owner, signed_in):
    browser = signed_in(owner)
    fields = {"name": "CI", "days": 30, "read_only": "on"}
    assert "errorlist" in browser.post("/dashboard/tokens/new", fields | {"limit": "acme"}).text
    browser.post("/dashboard/tokens/new", fields)
    assert Token.objects.get().read_only
    assert "Read-only" in browser.get("/dashboard").text


def test_the_operator_makes_one(whoami):
    call_command("create_token", "ci", "--read-only", stdout=(printed := io.StringIO()))
    assert whoami(re.findall(r"smk_\w+", printed.getvalue())[-1]).json()["token"]["readOnly"]
