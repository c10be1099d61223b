"""The fair queue."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from marketplace.site.common.turns import Busy, Turns
from tests.services.server import eventually


@pytest.fixture
def threads():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def queue_up(turns, threads, owners, served):
    def work(owner):
        with turns.take(owner, 60):
            served.append(owner)

    jobs = []
    for owner in owners:
        before = turns.waiting + sum(job.done() for job in jobs)
        jobs.append(threads.submit(work, owner))
        eventually(lambda n=before: turns.waiting + sum(job.done() for job in jobs) > n)
    return jobs


def test_one_owner_never_takes_every_place():
    turns = Turns(2, waiting=5)
    with turns.take("a"):
        with pytest.raises(Busy), turns.take("a", wait=0):
            pass
        with turns.take("b", wait=0):
            assert turns.waiting == 0


def test_owners_are_served_in_rotation(threads):
    turns, served = Turns(2, waiting=6), []
    with turns.take("x"):
        with turns.take("y"):
            jobs = queue_up(turns, threads, "aaabbc", served)
        assert [job.result() for job in jobs] == [None] * 6
    assert "".join(served) == "abcaba"


def test_a_full_queue_refuses_whoever_has_most_of_it(threads):
    turns, served = Turns(2, waiting=3), []
    with turns.take("x"), turns.take("y"):
        jobs = queue_up(turns, threads, "aaaab", served)
    assert [isinstance(job.exception(), Busy) for job in jobs] == [False, False, True, True, False]
    assert sorted(served) == ["a", "a", "b"]
