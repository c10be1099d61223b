"""A child process of the site that serves one test after another."""

import os
import tempfile
from contextlib import contextmanager


@contextmanager
def lent(child):
    """As a new child would, it has today's environment. Unlike one, it outlives the block."""
    child.call(_take_environment, dict(os.environ), seconds=60)
    yield child


def _take_environment(variables):
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
