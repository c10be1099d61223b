"""What everything costs in a large catalogue, against the same in a small one, on both databases.

From small to large, the prolific author has about 50 and 5,000 packages, and the package with
many versions has 60 and 1,000. The two sizes take turns, so a busy moment costs both alike.
"""

# mypy: allow-untyped-calls

import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

from benchmarks.harness import probe
from benchmarks.harness.catalogue import PACKAGES, build_catalogue
from benchmarks.harness.database import copy_catalog
from benchmarks.harness.elsewhere import django_process
from benchmarks.harness.footprint import footprint
from benchmarks.harness.generate import Generator
from benchmarks.harness.report import Row
from benchmarks.harness.routes import all_routes
from tests.services.postgres import running_postgres

SMALL = 1_000
VISITS, PUBLISHES = 60, 15
PEER = f"{SMALL:,} packages"
DATABASE_FILE = "sandmarket.sqlite3"

T = TypeVar("T")


def run(seed: int) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, running_postgres() as postgres:
        small, large = Path(folder, "small"), build_catalogue(seed)
        with django_process(small) as process:
            process.submit(build_catalogue, seed, SMALL).result()
        # Copied first: measuring runs a worker on the large one alone, which then has installs
        # and drawings that the small one lacks.
        copies = [
            _moved(data, Path(folder, f"copy-{n}"), postgres.create_database())
            for n, data in enumerate((small, large))
        ]
        yield from measure("SQLite", [(small, None), (large, None)], seed)
        yield from measure("PostgreSQL", copies, seed)


def measure(database: str, sites: Sequence[tuple[Path, str | None]], seed: int) -> Iterator[Row]:
    """`sites` are the small one and the large one, each a data folder and a database's URL."""
    label = f"{PACKAGES:,} on {database}"
    with ExitStack() as stack:
        processes = [stack.enter_context(django_process(*site)) for site in sites]
        yield from _reading(label, processes, seed)
        yield from _publishing(label, processes, seed)
    yield from footprint(label, *sites[-1], seed)


def _reading(label: str, processes: Sequence[Executor], seed: int) -> Iterator[Row]:
    routes = {process: process.submit(all_routes, seed).result() for process in processes}
    queries = {}
    for name, route in routes[processes[0]].items():

        def visit(process: Executor, turn: int, name: str = name) -> probe.Cost:
            return process.submit(probe.visit, routes[process][name], turn).result()

        _in_turns(processes, visit, len(route.urls) + 1)  # which draws the artwork
        small, large = _in_turns(processes, visit, VISITS)
        yield Row(f"{label}, p95: {name}", PEER, _p95(large), _p95(small), target=0.5)
        queries[name] = [max(cost.queries for cost in costs) for costs in (large, small)]
    grown = {name: (large, small) for name, (large, small) in queries.items() if large > small}
    totals = tuple(map(sum, zip(*queries.values(), strict=True)))
    for name, (ours, theirs) in {**grown, "all of the above": totals}.items():
        yield Row(f"{label}, queries: {name}", PEER, ours, theirs, target=1, unit="queries")


def _publishing(label: str, processes: Sequence[Executor], seed: int) -> Iterator[Row]:
    generator = Generator(seed)
    readmes = [generator.readme("New") for _ in range(PUBLISHES)]

    def publish(process: Executor, turn: int) -> tuple[probe.Cost, probe.Cost]:
        return process.submit(probe.publish_and_find, f"growth{turn}", readmes[turn]).result()

    small, large = _in_turns(processes, publish, PUBLISHES)
    for step, (work, target) in enumerate([("publishing", 1 / 1.5), ("the next search", None)]):
        ours, theirs = (
            statistics.median(costs[step].milliseconds for costs in side) for side in (large, small)
        )
        yield Row(f"{label}: {work}", PEER, ours, theirs, target)


def _in_turns(
    processes: Sequence[Executor], work: Callable[[Executor, int], T], turns: int
) -> list[list[T]]:
    results: dict[Executor, list[T]] = {process: [] for process in processes}
    for turn in range(turns):
        for process in processes[:: -1 if turn % 2 else 1]:
            results[process].append(work(process, turn))
    return list(results.values())


def _p95(costs: Sequence[probe.Cost]) -> float:
    times = [cost.milliseconds for cost in costs]
    return statistics.quantiles(times, n=20, method="inclusive")[-1]


def _moved(data: Path, copy: Path, database_url: str) -> tuple[Path, str]:
    # Without the database, and with the times of the index's files, which it checks.
    shutil.copytree(data, copy, ignore=shutil.ignore_patterns(f"{DATABASE_FILE}*"))
    with django_process(copy, database_url) as process:
        process.submit(copy_catalog, data / DATABASE_FILE).result()
    return copy, database_url
