"""The ASGI entry point, which each web process loads."""

import gc
import logging
import os
import sys
import threading
from typing import Any

import django
from django.conf import settings
from django.db import connection
from django.db.backends.signals import connection_created
from django.urls import get_resolver

from marketplace.celery import start_embedded_worker
from marketplace.site.common.database import limit_waiting
from marketplace.site.ops.memory import return_freed_memory


def _gateway() -> Any:
    django.setup()
    logging.captureWarnings(True)
    # These import models, which Django must be set up for.
    from marketplace.site.common.gateway import Gateway
    from marketplace.site.ops.observing import observe
    from marketplace.site.ops.stamps import stamp_of
    from marketplace.site.ops.tokens import lacks_valid_token
    from marketplace.site.pages.indexed.changes import changes_since

    return Gateway(observe, lacks_valid_token, changes_since, stamp_of)


def _warm_up() -> None:
    """Do now what the first visitor would otherwise wait for."""
    from marketplace.site.search import encoder, engine, index, matching
    from marketplace.site.search.query import Query

    get_resolver().check()  # which imports every view
    try:
        engine.search(Query())
        snapshot = index.catch_up()
        threading.Thread(target=matching.read_common_words, args=[snapshot], daemon=True).start()
    except Exception:
        logging.getLogger(__name__).exception("The first search will build the index.")
    encoder.current()  # which loads the model in the background
    # SQLite's stays open: its last connection deletes files that a full disk has no room for.
    if connection.vendor != "sqlite":
        connection.close()


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "marketplace.settings")

return_freed_memory()
gc.disable()  # nearly all that loading makes lives for good
application = _gateway()
_warm_up()
connection_created.connect(limit_waiting)
# Collect garbage less often: modules live for good, and reference counts free most of a request.
gc.freeze()
gc.set_threshold(10_000)
gc.enable()
# A request waits this long for a busy thread after each query. The default is five times as long.
sys.setswitchinterval(0.001)

if settings.EMBEDDED_WORKER:
    start_embedded_worker()
