"""Graphviz, in a child process because it is not thread-safe and its assertions abort."""

from marketplace.core.base.limits import MIB
from marketplace.core.base.processes import ChildError, Pool

_POOL = Pool(size=1, memory_bytes=512 * MIB)


class GraphvizError(Exception):
    pass


def run(dot: str, seconds: float = 5) -> str:
    """Lay out DOT source, and return it in Graphviz's "plain" format."""
    try:
        return _POOL.call(_lay_out, dot, seconds=seconds)
    except ChildError as error:
        raise GraphvizError(f"Graphviz {error}") from error


def _lay_out(dot: str) -> str:
    try:
        import pygraphviz  # only the child loads it, and a system library may be missing

        return str(pygraphviz.AGraph(string=dot).draw(format="plain", prog="dot").decode())
    except (ImportError, OSError) as error:
        raise GraphvizError(f"Graphviz could not be run: {error}") from None
    except ValueError as error:
        raise GraphvizError(f"Graphviz refused the graph: {error}") from None
