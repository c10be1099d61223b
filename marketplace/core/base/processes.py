"""Calling a function in a child process, with caps on its time and memory.

    pool = Pool(size=2, memory_bytes=512 * MIB)
    checked = pool.call(check_upload, files, seconds=30)

The function must be importable by name. Its arguments, result and exception are pickled, so the
child is trusted: this guards against input that hangs, crashes or bloats our own code.
`multiprocessing` would not do: it cannot stop one call, and it re-runs the main script.
"""

import faulthandler
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any, Self, TypeVar, cast

from marketplace.core.base.limits import MIB

T = TypeVar("T")

_OUT_OF_MEMORY = 71  # the child's exit status
_NICENESS = 10
_PACKAGE_PARENT = Path(__file__).parents[3]  # for a checkout that is not installed
_START = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"


class ChildError(Exception):
    """The child gave no answer. A subclass is raised where the cause is known."""


class TimedOut(ChildError):
    pass


class OutOfCpuTime(ChildError):
    pass


class OutOfMemory(ChildError):
    """C code that is refused memory may abort instead, which is `Crashed`."""


class Crashed(ChildError):
    """By its own fault, and not by a signal from outside."""


class PoolBusy(ChildError):
    pass


class Child:
    """One process, for one thread. It starts at the first call, and again after it has died.

    What a function keeps in its module lasts from one call to the next.
    """

    def __init__(self, memory_bytes: int, *, low_priority: bool = False) -> None:
        self._memory_bytes, self._low_priority = memory_bytes, low_priority
        self._process: subprocess.Popen[bytes] | None = None

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        seconds: float,
        cpu_seconds: float = 0,
    ) -> T:
        """Return what the function returns, or raise what it raises.

        `cpu_seconds` limits processor time, which a busy machine does not use up.
        """
        if cpu_seconds and sys.platform == "win32":  # which has no timer for it
            try:
                return self.call(function, *arguments, seconds=cpu_seconds)
            except TimedOut as problem:
                raise OutOfCpuTime(str(problem)) from None
        request = seconds, cpu_seconds, pickle.dumps((function, arguments))
        process = self._running()
        assert process.stdin and process.stdout
        start = time.monotonic()
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            result, error = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.stop()
            if process.returncode == _OUT_OF_MEMORY:
                raise OutOfMemory(f"needed over {self._memory_bytes // MIB} MiB") from None
            if time.monotonic() - start >= seconds:
                raise TimedOut(f"timed out after {seconds:g} seconds") from None
            if cpu_seconds and process.returncode == -signal.SIGPROF:
                raise OutOfCpuTime(f"computed for over {cpu_seconds:g} seconds") from None
            is_own_fault = -process.returncode in (signal.SIGABRT, signal.SIGSEGV)
            problem_type = Crashed if is_own_fault else ChildError
            raise problem_type(f"crashed with status {process.returncode}") from None
        except BaseException:
            self.stop()  # or the next call would get this one's answer
            raise
        if error is not None:
            raise error
        return cast(T, result)

    def stop(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:
                process.kill()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _running(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            # -P keeps the working folder, which may be a stranger's, out of the import path.
            command = [sys.executable, "-P", "-c", _START, str(_PACKAGE_PARENT)]
            try:
                self._process = subprocess.Popen(
                    [*command, str(self._memory_bytes), "low" if self._low_priority else "normal"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            except OSError as problem:
                raise ChildError(f"could not be started: {problem}") from problem
        return self._process


class Pool:
    """At most `size` children, shared by threads. They start as needed and end with the parent."""

    def __init__(self, size: int, memory_bytes: int, *, low_priority: bool = False) -> None:
        self._size, self._memory_bytes, self._low_priority = size, memory_bytes, low_priority
        # By process id: a fork must share neither its parent's pipes nor a lock that was held.
        self._idle: dict[int, LifoQueue[Child]] = {}

    def call(
        self,
        function: Callable[..., T],
        *arguments: object,
        seconds: float,
        cpu_seconds: float = 0,
        wait: float | None = None,
    ) -> T:
        """As `Child.call`. Raises `PoolBusy` if no child comes free within `wait` seconds."""
        idle = self._idle.get(os.getpid()) or self._idle.setdefault(os.getpid(), self._children())
        try:
            child = idle.get(timeout=wait)
        except Empty:
            raise PoolBusy(f"found all {self._size} processes busy") from None
        try:
            return child.call(function, *arguments, seconds=seconds, cpu_seconds=cpu_seconds)
        finally:
            idle.put(child)

    def _children(self) -> LifoQueue[Child]:
        children: LifoQueue[Child] = LifoQueue()
        for _ in range(self._size):
            children.put(Child(self._memory_bytes, low_priority=self._low_priority))
        return children


def serve() -> None:
    """The child's main loop. It ends when the parent closes the pipe, or dies."""
    # Ctrl-C reaches the whole process group, and what follows is for the parent to decide.
    signal.signal(signal.SIGINT, lambda *_: None)
    # The pipes move to private descriptors, out of reach of a stray `print` or a grandchild.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    _cap_memory(int(sys.argv[2]))
    gc.set_threshold(50_000)  # at the default, an analysis spends much of its time collecting
    try:
        while requests.peek(1):
            seconds, cpu_seconds, call = pickle.load(requests)
            # Ends the process even inside C code, and even if the parent is gone.
            faulthandler.dump_traceback_later(max(seconds, 0.001), exit=True)
            _limit_cpu_time(cpu_seconds)
            pickle.dump(_answer(call), answers)
            _limit_cpu_time(0)
            faulthandler.cancel_dump_traceback_later()
            answers.flush()
            del call
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)


def _answer(call: bytes) -> tuple[Any, Exception | None]:
    try:
        function, arguments = pickle.loads(call)
        if sys.argv[3] == "low":
            _lower_priority()  # after the imports, or a busy machine would be slow to start it
        return function(*arguments), None
    except Exception as error:
        if _is_out_of_memory(error):
            raise MemoryError from None
        return None, _picklable(error)


def _is_out_of_memory(error: BaseException | None) -> bool:
    """Cleaning up after a `MemoryError` can fail in turn, or wrap it in another exception."""
    if error is None:
        return False
    return isinstance(error, MemoryError) or _is_out_of_memory(error.__context__)


def _picklable(error: Exception) -> Exception:
    """The error with its traceback as a note, since pickling drops the traceback."""
    note = "In the child process:\n" + "".join(traceback.format_tb(error.__traceback__))
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(note)
    return error


def _limit_cpu_time(seconds: float) -> None:
    """The timer's signal has no handler, so it ends the process even inside C code."""
    if sys.platform != "win32":
        signal.setitimer(signal.ITIMER_PROF, seconds)


@cache
def _lower_priority() -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(_NICENESS)


def _cap_memory(limit: int) -> None:
    """Linux refuses the allocation. macOS and Windows have no such limit, so a thread watches."""
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    else:
        import psutil

        def watch() -> None:
            process = psutil.Process()
            while process.memory_info().rss <= limit:
                time.sleep(0.05)
            os._exit(_OUT_OF_MEMORY)

        threading.Thread(target=watch, daemon=True).start()
