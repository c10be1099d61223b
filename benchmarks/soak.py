"""Ten minutes of steady use of a whole cluster, with one of the largest publishes each minute.

SOAK_SECONDS sets another length.
"""

# mypy: allow-untyped-calls

import os
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import httpx

from benchmarks.harness.largest import largest_files
from benchmarks.harness.report import Row
from marketplace.site.common.response_cache import CAPACITY
from tests.faults.wholeness import Wholeness
from tests.services.cluster import Cluster, running_cluster, web_processes
from tests.services.publishers import AGENTS, Publishers, new_client
from tests.services.traffic import Traffic

PAUSES = {"read": 0.05, "install": 1, "publish": 2, "publish_largest": 60}  # seconds
SHELF = 20
# The second fifth of the run is compared with the last.
PARTS = 5
FLAT = 0.95


class _Traffic(Traffic):
    def publish_largest(self, site: object) -> Iterator[httpx.Response]:
        files = largest_files(len(self.publishers.releases), agents=AGENTS)
        release = self.publishers.draft(kind="workflow", files=files)
        # Its check gives way to everything else, so a busy machine takes over a minute.
        yield self.publishers.send(release, site, timeout=600)


def run(seed: int) -> Iterator[Row]:
    seconds = int(os.environ.get("SOAK_SECONDS", "600"))
    with (
        tempfile.TemporaryDirectory() as folder,
        running_cluster(Path(folder)) as cluster,
        new_client() as client,
    ):
        publishers = Publishers(cluster.manage, client)
        shelf = [publishers.publish(cluster.sites[n % 2]) for n in range(SHELF)]
        traffic = _Traffic(cluster.sites, publishers, client, shelf, seed)
        for site in cluster.sites:
            _fill_cache(client, f"{site.url}{shelf[0].page}/card.png")
        with traffic.running(tolerating=range(600), pauses=PAUSES):
            memory = _watch(cluster, traffic, seconds)
        for problem in traffic.problems:
            print(f"Failed in the soak: {problem}", file=sys.stderr)
        yield _failures(traffic, seconds)
        yield from (_flatness(name, samples) for name, samples in memory.items())
        Wholeness(cluster.sites, cluster.connect, cluster.manage, publishers, client).check()


def _fill_cache(client: httpx.Client, url: str) -> None:
    """Otherwise the response cache's growth up to its bound would pass for a leak."""
    size = len(client.get(url).raise_for_status().content)
    for visit in range(CAPACITY // size):
        client.get(url, headers={"Host": f"{visit}.localhost"}).raise_for_status()


def _watch(cluster: Cluster, traffic: Traffic, seconds: int) -> dict[str, list[float]]:
    """Resident megabytes, each second. A process that dies ends the soak with an error."""
    processes = {}
    for number, site in enumerate(cluster.sites, start=1):
        processes[f"web process {number}"] = web_processes(site)
    for number, worker in enumerate(cluster.workers, start=1):
        processes[f"worker {number}"] = worker.processes()
    processes["the scheduler"] = cluster.scheduler.processes()
    samples = defaultdict(list)
    for _ in range(seconds):
        time.sleep(1)
        traffic.shelf = traffic.publishers.acknowledged  # so that new versions are read too
        for name, group in processes.items():
            samples[name].append(sum(process.memory_info().rss for process in group) / 1e6)
    return samples


def _failures(traffic: Traffic, seconds: int) -> Row:
    failures = traffic.failures()
    errors = sum(count for (_, status), count in failures.items() if status >= 500)
    work = f"Soak of {seconds} s: {errors} 5xx, {failures.total() - errors} other failures"
    visits = len(traffic.turns)
    return Row(work, "those that succeeded", visits, visits - failures.total(), 1, "visits")


def _flatness(name: str, samples: list[float]) -> Row:
    part = len(samples) // PARTS
    early, late = statistics.median(samples[part : 2 * part]), statistics.median(samples[-part:])
    return Row(f"Soak: memory of {name} at the end", "after the warm-up", late, early, FLAT, "MB")
