"""Child processes that serve one test after another."""

import os
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

from marketplace.core.base.git import remote
from marketplace.core.base.processes import Child

_git_child = cache(Child)  # it ends when this process does


@contextmanager
def lent(child):
    """As a new child would, it has today's environment. Unlike one, it outlives the block."""
    child.call(_take_environment, dict(os.environ), Path.cwd(), seconds=60)
    yield child


def lend_git_child(memory_bytes):
    """Takes the place of `Child` in a `Remote`."""
    with lent(_git_child(memory_bytes)) as child:
        return SimpleNamespace(call=child.call, stop=lambda: None)


def _take_environment(variables, folder):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    tempfile.tempdir = None
    remote.Child = lend_git_child
