"""Fills a large new index in a child process, a line of JSON for each package.

With a heap of its own it writes a few large segments, which are quicker to search than many small
ones. That memory goes back to the system when it ends, and is never a web process's.
"""

import json
import subprocess
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tantivy import Index

from marketplace.core.base.limits import MIB
from marketplace.site.search import words

_WRITER_BYTES = 512 * MIB


def fill(folder: Path, documents: Iterable[Mapping[str, object]]) -> None:
    command = [sys.executable, "-P", "-m", __name__, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdin
        with suppress(BrokenPipeError):  # it has failed, and says why below
            child.stdin.writelines(json.dumps(it).encode() + b"\n" for it in documents)
        _, complaint = child.communicate()
    if child.returncode:  # as tantivy would have in this process
        raise ValueError(f"The index could not be written: {complaint.decode(errors='replace')}")


def _write_from_stdin(folder: str) -> None:
    writer = words.configured(Index.open(folder)).writer(_WRITER_BYTES, num_threads=1)
    for line in sys.stdin:
        writer.add_json(line)
    writer.commit()
    writer.wait_merging_threads()


if __name__ == "__main__":
    _write_from_stdin(sys.argv[1])
