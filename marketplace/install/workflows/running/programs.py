"""The user's own programs: asking them a question, running a step, and starting a workflow."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from marketplace.core.base.findings import Failure
from marketplace.install.workflows import npm

_SECONDS = 20  # an engine's client can wait for ever on a machine that is starting
_STDERR = 2


def output_of(*command: str) -> str | None:
    """What a command prints, or None if it is missing, fails or hangs."""
    if not (program := shutil.which(command[0])):
        return None
    try:
        done = subprocess.run(
            [program, *command[1:]],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip()


def run_step(root: Path, words: Sequence[str]) -> None:
    """Its output is progress, so stdout stays the workflow's own. So does piped input."""
    stdin = None if sys.stdin and sys.stdin.isatty() else subprocess.DEVNULL
    command = _resolved(root, words)
    if status := subprocess.call(command, cwd=root, stdin=stdin, stdout=_STDERR):
        raise Failure(f"`{' '.join(words)}` failed with status {status}, so nothing was started.")


def start(root: Path, words: Sequence[str], environment: Mapping[str, str]) -> NoReturn:
    """Become the workflow's process, which thus has our terminal, signals and exit code."""
    command = _resolved(root, words)
    path = os.pathsep.join([*npm.bin_folders(root), environment.get("PATH", os.defpath)])
    environment = {**environment, "PATH": path}
    sys.stdout.flush()
    sys.stderr.flush()
    os.chdir(root)
    if sys.platform != "win32":
        os.execve(command[0], command, environment)
    # Windows has no exec. Its console sends Ctrl-C to the child too, so this only waits.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command, env=environment))


def _resolved(root: Path, words: Sequence[str]) -> list[str]:
    """An installed tool is started without npx, which would stand between it and signals."""
    if words[0] == "npx":
        if sys.platform == "win32" and words[1] == "tsx":
            # tsx.cmd would let cmd.exe read the arguments as commands.
            return _resolved(root, ["node", "--import", *words[1:]])
        if tool := shutil.which(words[1], path=os.pathsep.join(npm.bin_folders(root))):
            return [tool, *words[2:]]
    if not (program := shutil.which(words[0])):
        hint = " `corepack enable` provides it." if words[0] in ("pnpm", "yarn") else ""
        raise Failure(f"This project needs {words[0]}, which is not on your PATH.{hint}")
    return [program, *words[1:]]
