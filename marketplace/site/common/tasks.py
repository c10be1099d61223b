"""The Celery app that every task belongs to."""

import logging
import os
import sys
import time
from typing import Any

from celery import Celery, Task, signals
from django.db import close_old_connections

from marketplace.site.common.outages import Outage, outage_of

# After the broker fails to answer, tasks are not queued for this long.
BROKER_BACKOFF_SECONDS = 5

logger = logging.getLogger(__name__)


class BestEffortTask(Task):  # type: ignore[type-arg]
    """A task that need not reach the queue, since a periodic one finds its work again."""

    _skip_until = 0.0

    def apply_async(self, *args: Any, **options: Any) -> Any:
        if time.monotonic() < BestEffortTask._skip_until:
            return None
        try:
            return super().apply_async(*args, **options)
        except Exception as problem:
            if outage_of(problem) is not Outage.BROKER:
                raise
            BestEffortTask._skip_until = time.monotonic() + BROKER_BACKOFF_SECONDS
            logger.warning("A task was not queued.", exc_info=True)
            return None


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "marketplace.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # Django's, which would load every view

_import_path = sys.path.copy()
app: "Celery[Any]" = Celery("sandmarket", task_cls=BestEffortTask)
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
    """The connection is kept between tasks, and the database may have restarted since the last."""
    if not task.request.is_eager:
        close_old_connections()
