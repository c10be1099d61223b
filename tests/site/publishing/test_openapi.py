"""Requests invented from the API's own description never get a 500."""

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.checks import not_a_server_error

from marketplace.site.api.router import api

PATHS = api.get_openapi_schema(path_prefix="/api/v1/")["paths"]
OPERATIONS = [(method.upper(), path) for path, methods in PATHS.items() for method in methods]
# Invented names alone would never get past a 404.
REAL = {"author": "acme", "slug": "demo", "handle": "acme/demo", "version": "1.0.0"}

pytestmark = pytest.mark.both_databases


@pytest.fixture
def schema(db):
    # As Django's own client does: a request must not close the test's transaction.
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield schemathesis.openapi.from_wsgi("/api/v1/openapi.json", get_wsgi_application())
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_no_operation_fails(schema, owner, token_for, publish, git_server):
    """With `git_server` as the only allowed host, an invented repository is never dialled."""
    publish()
    for method, path in OPERATIONS:
        operation = schema[path][method]
        headers = {"Authorization": f"Bearer {token_for(owner)}"}  # an operation may revoke it
        try_operation(operation, headers)
    assert git_server.requests == []


def try_operation(operation, headers):
    valid_or_not = (operation.as_strategy(generation_mode=m) for m in schemathesis.GenerationMode)

    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(strategies.one_of(*valid_or_not), strategies.sets(strategies.sampled_from(list(REAL))))
    def attempt(case, made_up):
        for part in (case.path_parameters, case.body):
            if isinstance(part, dict):
                part.update({name: REAL[name] for name in part.keys() & REAL.keys() - made_up})
        case.call_and_validate(headers=headers, checks=[not_a_server_error])

    attempt()
