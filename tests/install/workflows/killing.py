"""`python killing.py PROJECT OUT ARGUMENTS…` kills a command at each of its writes in turn.

Run N works on a copy of the project, OUT/N, and dies just before its Nth change to the disk.
The last run is the first that was left to finish.
"""

import importlib
import itertools
import os
import shutil
import signal
import sys

from marketplace.cli.main import main

WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.symlink"}


def die_at(number):
    writes = itertools.count(1)

    def watch(event, details):
        is_write = event in WRITES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and next(writes) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


if __name__ == "__main__":
    project, out, *arguments = sys.argv[1:]
    sys.dont_write_bytecode = True
    for module in (f"marketplace.cli.{arguments[0]}", "rapidfuzz.distance", "nodesemver"):
        importlib.import_module(module)  # once, and not in each child
    for number in itertools.count(1):
        copy = shutil.copytree(project, f"{out}/{number:03}")
        if not os.fork():
            os.chdir(copy)
            die_at(number)
            sys.argv[1:] = arguments
            try:
                main()
            finally:
                os._exit(0)
        if not os.WIFSIGNALED(os.wait()[1]):
            break
