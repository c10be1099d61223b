"""The process that a `Remote` runs: a pickled request in, a pickled answer out."""

import faulthandler
import pickle
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from dulwich.client import HTTPUnauthorized
from dulwich.errors import NotGitRepository

from marketplace.core.base.findings import InvalidPackage
from marketplace.core.base.git.addresses import without_credentials
from marketplace.core.base.git.objects import Objects
from marketplace.core.base.git.reader import Reader
from marketplace.core.base.git.values import GitError
from marketplace.core.base.text import shortened


def main() -> None:
    url, hosts, folder, bounds = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (bounds.memory_bytes, bounds.memory_bytes))

    @cache
    def reader() -> Reader:
        return Reader(Objects(url, hosts, folder, bounds.fetched_bytes), bounds)

    while True:
        method, arguments, seconds = pickle.load(sys.stdin.buffer)
        # Ends the process even inside C code, and even if the parent is gone.
        faulthandler.dump_traceback_later(seconds, exit=True)
        pickle.dump(_answer(reader, method, arguments, url), sys.stdout.buffer)
        sys.stdout.buffer.flush()
        faulthandler.cancel_dump_traceback_later()


def _answer(reader: Callable[[], Reader], method: str, arguments: Any, url: str) -> object:
    try:
        return getattr(reader(), method)(*arguments)
    except GitError as refusal:
        return refusal
    except InvalidPackage as refusal:
        return refusal.findings[0]
    except (NotGitRepository, HTTPUnauthorized):
        message = f"There is no git repository at {url}, or it is private."
        return GitError(without_credentials(message), "repository-not-found")
    except Exception as problem:  # a server can send anything, and dulwich fails in many ways
        if _is_out_of_memory(problem):
            raise
        reason = without_credentials(str(problem) or type(problem).__name__)
        return GitError(f"Cannot read {without_credentials(url)}: {shortened(reason, 200)}")


def _is_out_of_memory(problem: BaseException | None) -> bool:
    """Dulwich's cleaning up can fail in turn, and hide the cause."""
    if problem is None:
        return False
    return isinstance(problem, MemoryError) or _is_out_of_memory(problem.__context__)


if __name__ == "__main__":
    main()
