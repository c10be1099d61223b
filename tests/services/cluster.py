"""A site as it runs in production: two hosts, two workers, a scheduler, PostgreSQL and Redis."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import psycopg
from celery import Celery

from tests.services.console import console
from tests.services.postgres import running_postgres
from tests.services.redis import Redis
from tests.services.sandmarket import SANDMARKET, Site
from tests.services.server import Server


class Background(Server):
    """`sandmarket worker`, with a data folder of its own."""

    def __init__(self, folder, site, *arguments):
        env = site.env | {"SANDMARKET_DATA": str(folder / "data")}
        super().__init__([SANDMARKET, "worker", *arguments], folder, env)

    def is_ready(self):
        return True  # it listens on no port, and tasks wait for it

    def processes(self):
        """Its own, then those that run its tasks."""
        return [psutil.Process(self.process.pid), *_children(self)]


class Cluster:
    def __init__(self, folder, postgres, redis):
        self.postgres, self.redis = postgres, redis
        self.database_url = postgres.create_database()
        shared = {
            "DATABASE_URL": self.database_url,
            "REDIS_URL": redis.url,
            "SECRET_KEY": secrets.token_hex(32),
        }
        self.sites = [Site(folder / f"host-{n}", **shared) for n in (1, 2)]
        self.workers = [Background(folder / f"worker-{n}", self.sites[0]) for n in (1, 2)]
        self.scheduler = Background(folder / "scheduler", self.sites[0], "--scheduler")
        self.servers = [*self.sites, *self.workers, self.scheduler]
        self.manage = None  # while it runs; see `console`

    def connect(self):
        return psycopg.connect(self.database_url)

    def sweep(self):
        """Queue what the scheduler does every 15 seconds, to spare the wait for it."""
        with Celery(broker=self.redis.url, set_as_current=False) as broker:
            broker.send_task("marketplace.site.artwork.tasks.sweep", ignore_result=True, expires=1)


@contextmanager
def running_cluster(folder):
    """All of it starts at once on an empty database, as it does under Compose."""
    with running_postgres() as postgres, Redis(folder / "redis") as redis, ExitStack() as running:
        cluster = Cluster(folder, postgres, redis)
        for server in cluster.servers:
            running.callback(server.kill)
        cluster.manage = running.enter_context(console(cluster.sites[0]))
        with ThreadPoolExecutor(len(cluster.servers)) as starting:
            list(starting.map(Server.start, cluster.servers))
        yield cluster


def web_processes(site):
    """Those that have loaded the site and take its requests."""

    def listens(process):
        return any(it.status == psutil.CONN_LISTEN for it in process.net_connections())

    return [child for child in _children(site) if _is_true_of(child, listens)]


def processes_in(folder):
    """Whatever runs there. Each server's folder is its working folder, and its children's."""
    everything = psutil.process_iter(["cwd"])
    return [it for it in everything if f"{it.info['cwd']}/".startswith(f"{folder}/")]


def _children(server):
    return psutil.Process(server.process.pid).children()


def _is_true_of(process, question):
    try:
        return question(process)
    except psutil.NoSuchProcess:
        return False
