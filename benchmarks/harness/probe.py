"""Requests made inside a web process, past its response cache, where queries can be counted."""

# mypy: allow-untyped-calls

import itertools
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from django.db import connection
from django.test import Client

from benchmarks.harness.catalogue import AUTHOR
from benchmarks.harness.routes import Route
from marketplace.core.base.archives import pack
from marketplace.site.accounts.models import User
from marketplace.site.accounts.tokens import create_token
from marketplace.site.search import index
from tests.builders import workflow_files


class Cost(NamedTuple):
    milliseconds: float
    queries: int


def visit(route: Route, turn: int) -> Cost:
    url = route.urls[turn % len(route.urls)]
    client = _client(route.user)
    index.ask(lambda _: None)  # where it is due to be opened again, that is no query of this route
    cost, response = _measured(lambda: client.get(url, headers={"Accept-Encoding": "gzip"}))
    assert response.status_code == route.status, (url, response.status_code)
    return cost


def publish_and_find(slug: str, readme: str) -> tuple[Cost, Cost]:
    """The cost of an upload, and of the very next search, which must find it."""
    archive = pack(workflow_files({".sandcastle/README.md": readme}, slug=slug, name=slug))
    client, bearer = _client(""), {"Authorization": f"Bearer {_token()}"}
    upload, response = _measured(
        lambda: client.post("/api/v1/releases", archive, "application/gzip", headers=bearer)
    )
    assert response.status_code == 201, response.content
    search, response = _measured(lambda: client.get("/api/v1/search", {"q": slug}))
    assert response.json()["results"][0]["handle"] == f"{AUTHOR}/{slug}", response.content
    return upload, search


def _measured(request: Callable[[], Any]) -> tuple[Cost, Any]:
    queries = itertools.count()

    def counting(execute: Callable[..., Any], *arguments: Any) -> Any:
        next(queries)
        return execute(*arguments)

    with connection.execute_wrapper(counting):
        start = time.perf_counter()
        response = request()
        return Cost((time.perf_counter() - start) * 1000, next(queries)), response


@cache
def _client(user: str) -> Client:
    client = Client(headers={"Host": "localhost"})
    if user:
        client.force_login(User.objects.get(username=user))
    return client


@cache
def _token() -> str:
    return create_token(User.objects.get(username=AUTHOR), "Benchmark")
