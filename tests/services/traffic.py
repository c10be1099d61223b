"""A bounded load: one reader, one installer and one publisher, each pausing between turns."""

import itertools
import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx

from tests.services.publishers import COLOURS
from tests.services.server import eventually

NO_ANSWER = 0  # in place of a status
PAUSES = {"read": 0.05, "install": 0.3, "publish": 0.2}  # seconds


class Traffic:
    """It reads only the releases on its `shelf`, since a request draws what it finds undrawn."""

    def __init__(self, sites, publishers, client, shelf, seed=1):
        self.sites, self.publishers, self.shelf = sites, publishers, shelf
        self.turns = []  # the activity, the site and the worst status of each
        self.problems = []  # each failed request, in words
        self._client = client
        self._random = random.Random(seed)

    @contextmanager
    def running(self, tolerating=(), pauses=PAUSES):
        """Fails at the end if anything was refused, but for the statuses to tolerate."""
        self.turns, self.problems, stopping = [], [], threading.Event()
        with ThreadPoolExecutor(len(pauses)) as threads:
            loops = [threads.submit(self._repeat, *each, stopping) for each in pauses.items()]
            try:
                yield
            finally:
                stopping.set()
        for loop in loops:
            loop.result()
        failed = {key: n for key, n in self.failures().items() if key[1] not in tolerating}
        assert not failed, f"Requests failed: {failed}\n" + "\n".join(self.problems[-20:])

    def failures(self):
        statuses = ((activity, status) for activity, _, status in self.turns)
        return Counter(pair for pair in statuses if not 200 <= pair[1] < 300)

    def goes_on(self, activities=PAUSES):
        """Wait until each activity has succeeded once more on each site."""
        start = len(self.turns)

        def stalled():
            done = {(what, site) for what, site, status in self.turns[start:] if status // 100 == 2}
            return set(itertools.product(activities, self.sites)) - done

        assert eventually(lambda: not stalled()), f"No success for {stalled()}: {self.failures()}"

    def read(self, site):
        release = self._random.choice(self.shelf)
        colour = self._random.choice(COLOURS)
        paths = [
            release.page,
            f"{release.page}/card.png",
            f"{release.page}/diagram.svg",
            release.record,
            f"/browse?author={release.author}&q={colour}",
            f"/api/v1/search?q={colour}",
            f"/api/v1/search?q={release.slug}",
        ]
        yield self._client.get(site.url + self._random.choice(paths))

    def install(self, site):
        """The requests that `sandmarket add` makes."""
        release = self._random.choice(self.shelf)
        yield self._client.get(site.url + release.record)
        for path in release.files:
            yield self._client.get(f"{site.url}{release.page}/raw/{path}")
        yield self._client.post(f"{site.url}/api/v1/installs", json={"handle": release.handle})

    def publish(self, site):
        yield self.publishers.send(self.publishers.draft(), site)

    def _repeat(self, activity, pause, stopping):
        for site in itertools.cycle(self.sites):
            try:
                status = max(map(self._status_of, getattr(self, activity)(site)))
            except httpx.TransportError as problem:
                self._note(problem.request, repr(problem))
                status = NO_ANSWER
            self.turns.append((activity, site, status))
            if stopping.wait(pause):
                return

    def _status_of(self, response):
        if not response.is_success:
            self._note(response.request, f"{response.status_code} {response.text[:300]!r}")
        return response.status_code

    def _note(self, request, outcome):
        self.problems.append(f"{request.method} {request.url}: {outcome}")
