"""What the gateway does when a sender, a disk or a view keeps it waiting."""

import asyncio
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from django.http import HttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from marketplace.core.base import limits
from marketplace.site.catalog.changes import changes_since
from marketplace.site.common.gateway import PUBLISH_THREADS, WRITE_THREADS, Gateway

release, checked = threading.Event(), threading.Event()
urlpatterns = [
    path("slow", csrf_exempt(lambda request: HttpResponse(release.wait(60)))),
    path("publish", csrf_exempt(lambda request: HttpResponse(checked.wait(60)))),
    path("quick", csrf_exempt(lambda request: HttpResponse())),
]


def new_client():
    gateway = Gateway(
        observe=lambda *_: None,
        is_unauthorised=lambda _: False,
        changes_since=changes_since,
        stamp_of=lambda _: None,
    )
    return httpx.AsyncClient(transport=httpx.ASGITransport(gateway), base_url="http://localhost")


def post(body):
    return in_a_loop(new_client().post("/api/v1/releases", content=body))


def in_a_loop(coroutine):
    """On a thread of its own, since Playwright may have left a loop running on this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, asyncio.wait_for(coroutine, 60)).result()


def test_a_body_that_trickles_is_given_up_on(monkeypatch):
    async def trickle():
        while True:
            yield b"x"
            await asyncio.sleep(0.01)

    monkeypatch.setattr(limits, "REQUEST_SECONDS", 0.1)
    answer = post(trickle())
    assert (answer.status_code, "did not arrive" in answer.json()["detail"]) == (408, True)


def test_an_upload_with_no_room_is_told_so(monkeypatch):
    if not (full := Path("/dev/full")).exists():
        pytest.skip("There is no /dev/full")
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: full.open("w+b"))
    answer = post(bytes(limits.MIB))
    assert (answer.status_code, "disk is full" in answer.json()["detail"]) == (507, True)


@pytest.mark.urls(__name__)
def test_slow_writes_hold_up_no_read():
    async def visit():
        client = new_client()
        writes = [asyncio.create_task(client.post("/slow")) for _ in range(3 * WRITE_THREADS)]
        for _ in writes:
            assert (await client.get("/quick")).status_code == 200
        assert not any(write.done() for write in writes)
        release.set()
        assert {answer.text for answer in await asyncio.gather(*writes)} == {"True"}

    in_a_loop(visit())


@pytest.mark.urls(__name__)
def test_waiting_publishes_hold_up_no_other_write():
    async def visit():
        client = new_client()
        publishes = [asyncio.create_task(client.post("/publish")) for _ in range(PUBLISH_THREADS)]
        for _ in publishes:
            assert (await client.post("/quick")).status_code == 200
        assert (await client.get("/healthz")).status_code == 200
        assert not any(publish.done() for publish in publishes)
        checked.set()
        await asyncio.gather(*publishes)

    in_a_loop(visit())
