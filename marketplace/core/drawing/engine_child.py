"""The script that `engine` runs: a line of JSON in, a line of JSON out."""

import json
import signal
import sys
import tempfile
from functools import cache
from typing import IO, Any


def answer(dot: str) -> dict[str, str]:
    try:
        return {"plain": _laid_out(dot)}
    except ImportError as error:
        return {"error": f"Graphviz could not be loaded: {error}"}
    except ValueError as error:
        return {"error": f"Graphviz refused the graph: {error}"}


def _laid_out(dot: str) -> str:
    """Through Graphviz's own functions, since `AGraph` sets up all its plugins for every graph."""
    library, context = _graphviz()
    graph = library.agread(_as_file(dot), None)
    try:
        if library.gvLayout(context, graph, b"dot"):
            raise ValueError("it could not be laid out")
        failed, plain = library.gvRenderData(context, graph, b"plain")
        library.gvFreeLayout(context, graph)
    finally:
        library.agclose(graph)
    if failed:
        raise ValueError("it could not be written out")
    return str(plain.decode())


@cache
def _graphviz() -> tuple[Any, Any]:
    from pygraphviz import graphviz  # here, so that a missing system library is a failure like any

    return graphviz, graphviz.gvContextWithBuiltins()


@cache
def _scratch_file() -> IO[bytes]:
    return tempfile.TemporaryFile(buffering=0)


def _as_file(text: str) -> IO[bytes]:
    """Graphviz reads only real files, and making a new one takes as long as a small layout."""
    file = _scratch_file()
    file.seek(0)
    file.truncate(file.write(text.encode()))
    file.seek(0)
    return file


def main() -> None:
    # The default action ends the process even inside C code, and even if the parent is gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    for line in sys.stdin:
        dot, timeout = json.loads(line)
        signal.setitimer(signal.ITIMER_REAL, timeout)
        reply = answer(dot)
        signal.setitimer(signal.ITIMER_REAL, 0)
        sys.stdout.write(json.dumps(reply) + "\n")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
