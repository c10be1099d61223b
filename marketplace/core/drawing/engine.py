"""Graphviz in a child process: it is not thread-safe, and its assertions abort."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

TIMEOUT_SECONDS = 5.0
_SCRIPT = Path(__file__).with_name("engine_child.py")


class GraphvizError(Exception):
    pass


class _Child:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def ask(self, request: bytes) -> bytes:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = subprocess.Popen(
                    [sys.executable, "-P", _SCRIPT],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C is for us; it ends when its input does
                )
            process, answer = self._process, b""
            assert process.stdin and process.stdout
            try:
                process.stdin.write(request)
                process.stdin.flush()
                answer = process.stdout.readline()
            finally:
                if not answer.endswith(b"\n"):  # a late answer must not reach the next caller
                    self._stop()
            if self._process is None:
                raise GraphvizError(f"Graphviz timed out or crashed (status {process.returncode})")
            return answer

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            with contextlib.suppress(OSError), process:
                process.kill()


# By process id: a fork must share neither its parent's pipes nor a lock that was held.
_children: dict[int, _Child] = {}


def run(dot: str, timeout: float = TIMEOUT_SECONDS) -> str:
    """Lay out DOT source, and return it in Graphviz's "plain" format."""
    child = _children.setdefault(os.getpid(), _Child())
    try:
        answer = json.loads(child.ask(json.dumps([dot, timeout]).encode() + b"\n"))
    except OSError as error:
        raise GraphvizError(f"Graphviz could not be run: {error}") from error
    if "error" in answer:
        raise GraphvizError(answer["error"])
    return str(answer["plain"])
