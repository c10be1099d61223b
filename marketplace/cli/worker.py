"""`sandmarket worker`: the background work of a site that has a REDIS_URL."""

import logging
import os
from typing import Annotated

import typer

from marketplace.core.base.findings import Failure

app = typer.Typer(add_completion=False)


@app.command()
def worker(
    processes: Annotated[int, typer.Option(min=1, help="How many tasks to run at once.")] = 1,
    scheduler: Annotated[
        bool, typer.Option("--scheduler", help="Queue the periodic tasks, and run none.")
    ] = False,
) -> None:
    """Draw diagrams and cards for a site that uses Redis."""
    from django.conf import settings

    from marketplace.celery import app as celery
    from marketplace.site.ops.starting import starting

    with starting():
        if not settings.REDIS_URL:
            raise Failure("Set REDIS_URL. Without it, `sandmarket serve` does this work itself.")
    logging.getLogger(__name__).info("The %s is starting.", "scheduler" if scheduler else "worker")
    alone = ["--without-gossip", "--without-heartbeat", "--without-mingle"]
    role = ["beat"] if scheduler else ["worker", f"--concurrency={processes}", *alone]
    # Celery prints its notices to standard output, past the log and its format.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    celery.start(["--quiet", *role])
