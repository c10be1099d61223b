"""Loading Django for a command that runs the site."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError

from marketplace.core.base.findings import Failure


@contextmanager
def starting() -> Iterator[None]:
    """A wrong setting or an absent database is reported in one line."""
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "marketplace.settings")
    # A container's first process gets no signal for which it has no handler.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        django.setup()
        logging.captureWarnings(True)
        yield
    except ImproperlyConfigured as problem:
        raise Failure(str(problem)) from None
    except OperationalError as problem:
        cause = str(problem).partition("\n")[0]
        raise Failure(f"Cannot use the database: {cause}") from None
