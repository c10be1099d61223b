"""Celery's entry point, and the worker that a web process runs where there is no Redis."""

import threading
import warnings
from typing import Any

from celery import signals
from celery.beat import Service
from celery.exceptions import CPendingDeprecationWarning

from marketplace.site.common.tasks import app

__all__ = ["app", "start_embedded_worker"]


@signals.worker_ready.connect
def catch_up(**_: Any) -> None:
    """Run the periodic tasks at start too."""
    for entry in app.conf.beat_schedule.values():
        app.tasks[entry["task"]].apply_async(**entry["options"])


@signals.worker_ready.connect
def silence_warnings(**_: Any) -> None:
    """Celery turns these on, and repeats a paragraph whenever it loses its broker."""
    warnings.simplefilter("ignore", CPendingDeprecationWarning)


def start_embedded_worker() -> None:
    """`memory://` is private to a process, so call this in each web process, not their parent."""
    app.loader.import_default_modules()
    for work in (_run_worker, _run_scheduler):
        threading.Thread(target=work, name=work.__name__, daemon=True).start()


def _run_worker() -> None:
    app.WorkController(
        pool_cls="solo",
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
        ready_callback=lambda _consumer: catch_up(),
    ).start()


def _run_scheduler() -> None:
    Service(app, scheduler_cls=app.conf.beat_scheduler).start()
