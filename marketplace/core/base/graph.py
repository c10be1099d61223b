"""The graph behind a diagram: a workflow's topology or a deck's dependencies."""

from dataclasses import dataclass
from typing import Any, Self

import msgspec


@dataclass(frozen=True, slots=True)
class Node:
    id: str
    label: str
    provider: str = ""  # picks the node's colour, and leads its second line
    detail: str = ""  # the rest of that line: a model, or a version constraint
    muted: bool = False  # a step that is not an agent
    kind: str = ""  # picks a muted node's icon
    fan_out: bool = False


@dataclass(frozen=True, slots=True)
class Edge:
    source: str
    target: str
    label: str = ""
    loop: bool = False


@dataclass(frozen=True, slots=True)
class Graph:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...] = ()
    inferred: bool = False  # worked out by us, where the author drew none

    def to_json(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            nodes=tuple(Node(**node) for node in data["nodes"]),
            edges=tuple(Edge(**edge) for edge in data["edges"]),
            inferred=data["inferred"],
        )
