"""A package's JSON over HTTP, under wrk, against Verdaccio. Each side is one process.

Requests follow Zipf's law over 3,000 packages, while one of those is published again each second.
Verdaccio's packages carry the same manifest, analysis and list of files as ours. A publish costs
us more than it does Verdaccio, since we analyse and draw it, and that work is inside the clock.
"""

# mypy: allow-untyped-calls

import itertools
import json
import random
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.harness.catalogue import AUTHOR, EXAMPLE
from benchmarks.harness.elsewhere import django_process
from benchmarks.harness.generate import Zipf
from benchmarks.harness.report import Row
from benchmarks.harness.timing import Side, compare
from benchmarks.harness.verdaccio import verdaccio
from marketplace.core.base.archives import pack
from marketplace.core.base.files import File
from marketplace.core.check import check_folder
from marketplace.core.workflows.layout import MANIFEST
from marketplace.site.accounts.models import Namespace
from marketplace.site.accounts.operator import ensure_account
from marketplace.site.artwork.store import artwork_for
from marketplace.site.common.database import migrate
from marketplace.site.publishing.pipeline import publish
from tests.services.programs import require
from tests.services.sandmarket import Site

PACKAGES, CONNECTIONS, SECONDS, ROUNDS = 3_000, 16, 5, 5
DRAWS = 200_000
MOST_MISSES = 5  # in a hundred

# Asks for the packages that a file lists, in turn. The text of each request is made once.
REQUESTS = """
local requests, turn = {}, 0
init = function(args)
  local made = {}
  for slug in io.lines(args[1]) do
    made[slug] = made[slug] or wrk.format(nil, wrk.path .. slug)
    requests[#requests + 1] = made[slug]
  end
end
request = function()
  turn = turn % #requests + 1
  return requests[turn]
end
"""
# Reading headers slows wrk, so misses are counted in a round of their own.
MISSES = """
misses = 0
local threads = {}
setup = function(thread) threads[#threads + 1] = thread end
response = function(status, headers)
  if not (headers["cache-status"] or headers["Cache-Status"]) then misses = misses + 1 end
end
done = function(summary) print("Misses: " .. 100 * threads[1]:get("misses") / summary.requests) end
"""

Publish = Callable[[str, str], object]  # takes a slug and a version


def run(seed: int) -> Iterator[Row]:
    files = check_folder(EXAMPLE).files
    slugs = Zipf([f"package-{n}" for n in range(PACKAGES)], random.Random(seed))
    with tempfile.TemporaryDirectory() as name, verdaccio() as peer:
        folder = Path(name)
        with django_process(folder / "data") as process:
            process.submit(_fill, slugs.values).result()
        with Site(folder) as site, httpx.Client(trust_env=False, timeout=60) as http:
            token = site.manage("create_token", AUTHOR).strip()
            ours = f"{site.url}/api/v1/workflows/{AUTHOR}/"
            records = {
                slug: http.get(ours + slug).raise_for_status().json() for slug in slugs.values
            }

            def to_us(slug: str, version: str) -> None:
                manifest = json.loads(files[MANIFEST].content) | {"slug": slug, "version": version}
                archive = pack(files | {MANIFEST: File(json.dumps(manifest).encode())})
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/gzip"}
                reply = http.post(f"{site.url}/api/v1/releases", content=archive, headers=headers)
                reply.raise_for_status()

            def to_peer(slug: str, version: str) -> None:
                # Verdaccio sends all versions at once, so only the first carries the record.
                record = {"sandmarket": records[slug]} if version == "1.0.0" else {}
                peer.publish({"name": slug, "version": version, **record}, files)

            for slug in slugs.values:
                to_peer(slug, "1.0.0")
            load = _Load(folder, slugs)
            sides = {"ours": load.side(ours, to_us), "peer": load.side(f"{peer.url}/", to_peer)}
            medians = compare(sides, range(ROUNDS), warm_up=[0])
            misses = load.figure(ours, to_us, REQUESTS + MISSES, "Misses")
    work = f"A package's JSON, Zipf over {PACKAGES:,}, beside a publish a second"
    yield Row(f"{work}: 1,000 requests", peer.name, medians["ours"], medians["peer"], target=5)
    yield Row(f"{work}: cache misses", "the most allowed", misses, MOST_MISSES, 1, "%")


def _fill(slugs: Sequence[str]) -> None:
    migrate()
    ensure_account(AUTHOR)
    namespace, checked = Namespace.objects.get(name=AUTHOR), check_folder(EXAMPLE)
    for slug in slugs:
        artwork_for(publish(replace(checked, slug=slug, version="1.0.0"), namespace))


class _Load:
    def __init__(self, folder: Path, slugs: Zipf) -> None:
        self._folder, self._slugs = folder, slugs
        self._versions = (f"1.0.{patch}" for patch in itertools.count(1))

    def side(self, url: str, publish: Publish) -> Side[int]:
        return lambda _: 1000 * 1000 / self.figure(url, publish, REQUESTS, "Requests/sec")

    def figure(self, url: str, publish: Publish, script: str, name: str) -> float:
        """Run one round, and return the figure that wrk reports under this name."""
        lua, listed = self._folder / "requests.lua", self._folder / "slugs.txt"
        lua.write_text(script)
        listed.write_text("\n".join(self._slugs.draw(DRAWS)))
        load = ["--threads", "1", "--connections", str(CONNECTIONS), "--duration", f"{SECONDS}s"]
        command = [require("wrk"), *load, "--script", lua, url, "--", listed]
        with self._publishing(publish):
            report = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        assert "Non-2xx" not in report and "Socket errors" not in report, report
        [figure] = re.findall(rf"{name}:\s*(\S+)", report)
        return float(figure)

    @contextmanager
    def _publishing(self, publish: Publish) -> Iterator[None]:
        """Starts one each second, whether or not the last has ended."""
        done, started = threading.Event(), []

        def keep_time() -> None:
            due = time.monotonic()
            while not done.wait(due - time.monotonic()):
                started.append(pool.submit(publish, self._slugs.draw()[0], next(self._versions)))
                due += 1

        with ThreadPoolExecutor(SECONDS + 2) as pool:
            clock = pool.submit(keep_time)
            try:
                yield
            finally:
                done.set()
                clock.result()
        for each in started:
            each.result()
