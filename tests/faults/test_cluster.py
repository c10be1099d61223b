"""Faults of a production cluster. Starting one is slow, so they are stages of one test."""

import os
import shutil
import signal
from contextlib import closing, contextmanager

import pytest
from redis import Redis

from tests.faults.wholeness import Wholeness
from tests.services.cluster import running_cluster, web_processes
from tests.services.environment import new_user_environment
from tests.services.publishers import COLOURS, Publishers
from tests.services.sandmarket import SANDMARKET, run
from tests.services.server import eventually
from tests.services.traffic import NO_ANSWER, Traffic


@pytest.fixture
def cluster(folder):
    with running_cluster(folder) as running:
        yield running


def test_a_cluster_loses_nothing_to_any_fault(cluster, http, folder):
    publishers = Publishers(cluster.manage, http)
    shelf = [publishers.publish(site, author="shelf", kind="workflow") for site in cluster.sites]
    traffic = Traffic(cluster.sites, publishers, http, shelf)
    whole = Wholeness(cluster.sites, cluster.connect, cluster.manage, publishers, http)
    assert eventually(lambda: not whole.undrawn())

    kill_workers_mid_render(cluster, traffic, whole)
    whole.check(cluster.sweep)
    kill_a_web_process_mid_publish(cluster, traffic, whole)
    whole.check(cluster.sweep)
    flush_redis_while_tasks_wait(cluster, traffic)
    whole.check(cluster.sweep)
    restart_postgres(cluster, traffic, http)
    whole.check(cluster.sweep)
    damage_the_search_indexes(cluster, traffic, http)
    whole.check(cluster.sweep)
    stop_redis_and_bring_it_back(cluster, traffic, whole, http, folder / "project")
    whole.check()  # unaided: the scheduler and the worker have to find Redis again

    show_that_the_check_can_fail(cluster, publishers, whole, http)


def kill_workers_mid_render(cluster, traffic, whole):
    """One worker dies whole, for good. The other loses the process that runs its tasks."""
    doomed, survivor = cluster.workers
    with traffic.running():
        with holding_inserts(cluster, "artwork_artwork") as await_writers:
            await_writers(2)  # each has taken a task and drawn, and has stored nothing
            doomed.kill()
            _, process = survivor.processes()
            process.kill()
            assert whole.undrawn()  # it may be one version, which a task and a sweep both took
        traffic.goes_on()


def kill_a_web_process_mid_publish(cluster, traffic, whole):
    publishers = traffic.publishers
    with traffic.running(tolerating=[NO_ANSWER]):
        with holding_inserts(cluster, "catalog_storedfile") as await_writers:
            await_writers(1)  # it has written the version and its contents, but not its files
            interrupted = publishers.releases[-1]
            [process] = web_processes(interrupted.site)
            process.kill()
            assert eventually(lambda: publishers.releases[-1] is not interrupted)
        traffic.goes_on()
    assert {site for _, site, status in traffic.turns if status == NO_ANSWER} == {interrupted.site}
    assert interrupted.status is None
    assert str(interrupted) not in whole.stored()
    assert publishers.send(interrupted, interrupted.site).status_code == 201


def flush_redis_while_tasks_wait(cluster, traffic):
    with traffic.running(), Redis.from_url(cluster.redis.url) as redis:

        def drawings_wait():
            return any(b"draw_artwork" in task for task in redis.lrange("celery", 0, -1))

        with holding_inserts(cluster, "artwork_artwork") as await_writers:
            await_writers(1)
            assert eventually(drawings_wait)
            redis.flushall()
            assert eventually(drawings_wait), "Nothing is queued after the flush."
        traffic.goes_on()


def restart_postgres(cluster, traffic, http):
    """First as an operator would, then after a crash."""
    release = traffic.shelf[0]
    paths = ["/readyz", "/browse", release.page, release.record, f"{release.page}/card.png"]
    with traffic.running(tolerating=[503]):
        for ending in (signal.SIGINT, signal.SIGQUIT):
            cluster.postgres.process.send_signal(ending)
            cluster.postgres.process.wait()
            # These are answered while it is still down, so none has waited for it.
            for site in cluster.sites:
                answers = [http.get(site.url + path) for path in paths]
                answers.append(traffic.publishers.send(traffic.publishers.draft(), site))
                assert {answer.status_code for answer in answers} == {503}
                assert all("Retry-After" in answer.headers for answer in answers)
                assert http.get(f"{site.url}/healthz").status_code == 200
            cluster.postgres.start()
            traffic.goes_on()
    with traffic.running():  # no thread is left with a dead connection
        traffic.goes_on()


def damage_the_search_indexes(cluster, traffic, http):
    indexes = [site.folder / "data/index" for site in cluster.sites]
    with traffic.running():
        traffic.goes_on(["read"])
        shutil.rmtree(indexes[0].rename(indexes[0].with_name("deleted")))
        traffic.goes_on()

    def total(site, words):
        response = http.get(f"{site.url}/api/v1/search", params={"q": words})
        return response.raise_for_status().json()["total"]

    def overwrite(file):
        with file.open("r+b") as opened:
            opened.write(b"\xff" * file.stat().st_size)

    # The files stay mapped, and no publish prompts a second look. Each search is a new one.
    damages = [overwrite, lambda file: os.truncate(file, 0)]
    healthy, damaged = cluster.sites
    for damage, colour in zip(damages, COLOURS, strict=False):
        total(damaged, "")
        for file in indexes[1].iterdir():
            damage(file)
        assert total(damaged, f"reviews {colour}") == total(healthy, f"reviews {colour}") > 0
        with traffic.running():
            traffic.goes_on(["read"])


def stop_redis_and_bring_it_back(cluster, traffic, whole, http, project):
    with traffic.running():
        cluster.redis.kill()
        traffic.goes_on()
        site = cluster.sites[0]
        visited, unvisited = (traffic.publishers.publish(site, kind="workflow") for _ in range(2))
        for path in (visited.page, f"{visited.page}/card.png"):
            assert http.get(site.url + path).status_code == 200
        environment = new_user_environment(project)
        added = run([SANDMARKET, "add", site.url + visited.page, "--yes"], project, environment)
        assert added.returncode == 0, added.stderr
        noise = ".sandcastle/noise.bin"
        assert (project / noise).read_bytes() == visited.files[noise].content
        traffic.goes_on()
        assert str(unvisited) in whole.undrawn()
        cluster.redis.start()
        traffic.goes_on()


def show_that_the_check_can_fail(cluster, publishers, whole, http):
    for worker in cluster.workers:
        worker.kill()
    altered = publishers.publish(cluster.sites[0], kind="workflow")
    lost = publishers.draft()
    lost.status = 201
    refused = next(it for it in publishers.acknowledged if it.author != "shelf")
    refused.status = 507
    # The second host catches up before the revision is bypassed, and the first one after.
    http.get(f"{cluster.sites[1].url}/api/v1/search").raise_for_status()
    with cluster.connect() as database:
        checksum = altered.files[".sandcastle/noise.bin"].sha256
        damage = "UPDATE catalog_blob SET content = 'x', full_size = NULL WHERE sha256 = %s"
        database.execute(damage, [checksum])
        database.execute("INSERT INTO catalog_blob VALUES ('stray', 'x')")
        unlist = "UPDATE catalog_package SET is_listed = false WHERE handle = %s"
        database.execute(unlist, [refused.handle])
    shutil.rmtree(cluster.sites[0].folder / "data/index")

    faults = "\n".join(whole.faults())

    for fault in [
        f"{lost} was acknowledged, and is lost",
        f"{refused} was refused with 507, and is stored",
        f"{altered} is not stored as it was sent",
        f"{altered} is not served as it was sent",
        f"{altered} lacks its diagram and card",
        "stray is stored, and belongs to no version",
        "The sites answer a search for '' differently",
        "A search for '' does not find what is stored",
        "verify fails",
    ]:
        assert fault in faults, faults


@contextmanager
def holding_inserts(cluster, table):
    """Reads go on. Yields a function that waits until at least so many writers are held up."""
    with closing(cluster.connect()) as database:
        database.execute(f"LOCK TABLE {table} IN SHARE MODE")
        waiting = "SELECT count(*) FROM pg_locks WHERE relation = %s::regclass AND NOT granted"

        def await_writers(count):
            assert eventually(lambda: database.execute(waiting, [table]).fetchone() >= (count,))

        yield await_writers
