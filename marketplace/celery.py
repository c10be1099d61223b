"""The Celery app, and the worker that a web process runs for itself where there is no Redis."""

import logging
import os
import sys
import threading
import time
import warnings
from typing import Any

from celery import Celery, Task, signals
from celery.beat import Service
from celery.exceptions import CPendingDeprecationWarning
from django.db import close_old_connections

from marketplace.operations.outages import Outage, outage_of

# After the broker fails to answer, nothing waits for it again for this long.
BROKER_REST_SECONDS = 5

logger = logging.getLogger(__name__)


class Dispensable(Task):  # type: ignore[type-arg]
    """A task that need not reach the queue, since a periodic one finds its work again."""

    _resting_until = 0.0

    def apply_async(self, *args: Any, **options: Any) -> Any:
        if time.monotonic() < Dispensable._resting_until:
            return None
        try:
            return super().apply_async(*args, **options)
        except Exception as problem:
            if outage_of(problem) is not Outage.BROKER:
                raise
            Dispensable._resting_until = time.monotonic() + BROKER_REST_SECONDS
            logger.warning("A task was not queued.", exc_info=True)
            return None


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "marketplace.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's, which would load every view

_import_path = sys.path.copy()
app: "Celery[Any]" = Celery("sandmarket", task_cls=Dispensable)
# Celery puts the working folder first, and under `preview` that is a package, never to be run.
sys.path[:] = _import_path
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# The current app is per thread; without a default, other threads would use Celery's own broker.
app.set_default()


def queue_depth(*queues: str) -> int | None:
    """How many tasks wait in these queues, or in all. None where the broker does not answer."""
    try:
        with app.connection_for_write() as connection:
            channel: Any = connection.default_channel
            names = queues or app.conf.task_queues
            return sum(channel.queue_declare(name).message_count for name in names)
    except Exception as problem:
        if outage_of(problem) is not Outage.BROKER:
            raise
        return None


@signals.task_prerun.connect
def check_connection(task: "Task[Any, Any]", **_: Any) -> None:
    """It is kept between tasks, and the database may have restarted since the last."""
    if not task.request.is_eager:
        close_old_connections()


@signals.worker_ready.connect
def catch_up(**_: Any) -> None:
    """Run the periodic tasks at start too."""
    for entry in app.conf.beat_schedule.values():
        app.tasks[entry["task"]].apply_async(**entry["options"])


@signals.worker_ready.connect
def hush(**_: Any) -> None:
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
