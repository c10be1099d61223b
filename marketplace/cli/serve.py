"""`sandmarket serve`: the whole site in one command."""

import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(add_completion=False)

SHUTDOWN_SECONDS = 20  # for requests in flight


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many web processes.")] = 1,
    examples: Annotated[
        bool,
        typer.Option(
            "--examples",
            help="Load the examples into an empty catalogue, or update them.",
        ),
    ] = False,
) -> None:
    """Serve a marketplace."""
    from marketplace.site.common.production import is_loopback
    from marketplace.site.ops.starting import starting

    address = os.environ["SANDMARKET_HOST"] = _free_address(host, port)
    if not is_loopback(address) and not os.environ.get("SITE_URL"):
        os.environ.setdefault("ALLOWED_HOSTS", "*")  # opened to the network, under unknown names
    with starting():
        _prepare(examples)
    url = os.environ.get("SITE_URL") or f"http://{f'[{host}]' if ':' in host else host}:{port}"
    _tell(f"Sandmarket is at {url} (Ctrl+C stops it)")
    with _shared_metrics():
        _run_granian(address, port, workers)


def _free_address(host: str, port: int) -> str:
    """Granian shares a port that is in use, so two sites would take turns to answer."""
    try:
        family, *_, (address, *_) = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((str(address), port), family=family).close()
    except OSError as problem:
        typer.echo(f"Cannot listen on {host}, port {port}: {problem.strerror}", err=True)
        raise typer.Exit(1) from None
    return str(address)


def _prepare(examples: bool) -> None:
    from django.conf import settings
    from django.db import connections

    from marketplace.core.drawing.layout import graphviz_problem
    from marketplace.site.common.database import migrate
    from marketplace.site.ops.examples import load_examples

    migrate()
    if problem := graphviz_problem():
        _tell(f"Diagrams will use a plainer layout: {problem}", logging.WARNING)
    if settings.SECURE_SSL_REDIRECT and not settings.TRUSTED_PROXIES:
        _tell("Without TRUSTED_PROXIES, all visitors share one rate limit.", logging.WARNING)
    if examples:
        load_examples()
    connections.close_all()  # this process only supervises from here on


def _tell(message: str, level: int = logging.INFO) -> None:
    from django.conf import settings

    if settings.LOG_FORMAT == "json":
        logging.getLogger(__name__).log(level, message)
    else:
        typer.echo(message, err=True)


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Web processes count in files that any of them can add up."""
    if not os.environ.get("METRICS_TOKEN"):
        yield
        return
    # In memory where possible: writing to a mapped file on a full disk ends the process.
    memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory(prefix="sandmarket-metrics-", dir=memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def _run_granian(address: str, port: int, workers: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    os.environ["PYTHONSAFEPATH"] = "1"  # web processes import nothing from the working folder
    Granian(
        "marketplace.asgi:application",
        interface=Interfaces.ASGINL,
        address=address,
        port=port,
        workers=workers,
        websockets=False,
        respawn_failed_workers=True,
        workers_kill_timeout=SHUTDOWN_SECONDS,
        log_level=LogLevels.error,
        log_dictconfig={"loggers": {"_granian": {"propagate": True}}},  # into the site's own log
    ).serve(target_loader=_load_site, wrap_loader=False)


def _load_site() -> Any:
    """Runs in each web process."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # until granian takes over
    if sys.platform != "win32":
        # Ctrl+C is for the parent, which sends SIGTERM. When both come at once another thread
        # may take them, and the main one, which alone runs handlers, sleeps on.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])

    from marketplace.asgi import application

    return application
