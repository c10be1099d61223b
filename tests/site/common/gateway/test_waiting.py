"""What the gateway does when a sender, a disk or a job keeps it waiting."""

import asyncio
import random
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from marketplace.core.base import limits
from marketplace.site.common.gateway.application import Gateway
from marketplace.site.common.gateway.threads import Threads


def post(body):
    async def send():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(Gateway(observe=lambda *_: None))
        ) as client:
            return await client.post("http://localhost/api/v1/releases", content=body)

    return in_a_loop(send())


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


def test_jobs_that_block_hold_up_no_other():
    async def run():
        threads, release = Threads(4), threading.Event()
        before = threads.run(int, "1")
        blocked = [threads.run(release.wait) for _ in range(3)]
        assert (await before, await threads.run(int, "2")) == (1, 2)
        assert not any(job.done() for job in blocked)
        release.set()
        await asyncio.gather(*blocked)

    in_a_loop(run())


@pytest.mark.parametrize("count", [1, 3])
def test_every_job_gets_its_own_outcome(count):
    rng = random.Random(count)

    def job(number, seconds):
        time.sleep(seconds)
        return 1 / (number % 7) + number

    async def visitor(threads, number):
        await asyncio.sleep(rng.random() / 10)
        return await threads.run(job, number, rng.choice([0] * 20 + [0.001, 0.01]))

    async def run():
        threads = Threads(count)
        visitors = (visitor(threads, number) for number in range(300))
        return await asyncio.gather(*visitors, return_exceptions=True)

    for number, outcome in enumerate(in_a_loop(run())):
        assert outcome == job(number, 0) if number % 7 else type(outcome) is ZeroDivisionError
