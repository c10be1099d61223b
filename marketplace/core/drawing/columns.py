"""Splits a graph into connected components, and ranks each into columns from left to right."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from graphlib import TopologicalSorter

from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.drawing.sizes import PILL_HEIGHT, Sizes


@dataclass(slots=True, eq=False)
class Slot:
    """Room in a column for a node, for an edge's label, or for an edge to pass."""

    name: str
    column: int  # nodes stand in even columns, and labels between them
    width: int = 0
    height: int = 0
    node: Node | None = None
    self_loops: list[Edge] = field(default_factory=list)
    headroom: int = 0  # for those loops
    x: float = 0
    y: float = 0


@dataclass(slots=True)
class Component:
    columns: dict[int, list[Slot]]
    flows: list[tuple[Edge, list[Slot]]]  # each with the slots it passes, both ends included
    returns: list[tuple[Edge, Slot, Slot]]  # loops, and edges that close a cycle


def components(graph: Graph, sizes: Sizes) -> list[Component]:
    order, returning = _order(graph)
    ranks = _ranks(order)
    slots = {
        node.id: Slot(f"n{number}", 2 * ranks[node.id], *sizes.node(node), node)
        for number, node in enumerate(graph.nodes)
    }
    roots = _roots(graph)
    members: defaultdict[str, list[Slot]] = defaultdict(list)
    edges: defaultdict[str, dict[int, Edge]] = defaultdict(dict)
    for node in graph.nodes:
        members[roots[node.id]].append(slots[node.id])
    for number, edge in enumerate(graph.edges):
        edges[roots[edge.source]][number] = edge
    return [_component(members[root], edges[root], returning, sizes) for root in members]


def _component(
    slots: list[Slot], edges: dict[int, Edge], returning: set[int], sizes: Sizes
) -> Component:
    by_id = {slot.node.id: slot for slot in slots if slot.node}
    flowing = {number: edge for number, edge in edges.items() if number not in returning}
    pills = {number: sizes.pill(edge) for number, edge in flowing.items()}
    twins = Counter((edge.source, edge.target) for edge in flowing.values())
    # Parallel edges need a column too, or they would be drawn as one.
    used = {slot.column for slot in slots} | {
        by_id[edge.source].column + 1
        for number, edge in flowing.items()
        if pills[number] or (sizes.detailed and twins[edge.source, edge.target] > 1)
    }
    component = Component({column: [] for column in sorted(used)}, [], [])
    for slot in slots:
        component.columns[slot.column].append(slot)
    for number, edge in edges.items():
        source, target = by_id[edge.source], by_id[edge.target]
        if source is target:
            source.self_loops.append(edge)
            source.headroom += sizes.lane_gap
        elif number in returning:
            component.returns.append((edge, source, target))
        else:
            between = range(source.column + 1, target.column)
            passed = [Slot(f"e{number}c{column}", column) for column in between if column in used]
            if pills[number]:
                passed[0].width, passed[0].height = pills[number], PILL_HEIGHT
            for slot in passed:
                component.columns[slot.column].append(slot)
            component.flows.append((edge, [source, *passed, target]))
    return component


def _order(graph: Graph) -> tuple[dict[str, list[str]], set[int]]:
    """What must stand to the right of each node, and the edges that go against the flow."""
    order: dict[str, list[str]] = {node.id: [] for node in graph.nodes}
    reach = {node.id: {node.id} for node in graph.nodes}
    returning = set()
    for number, edge in _flow_first(graph):
        left, right = (edge.target, edge.source) if edge.loop else (edge.source, edge.target)
        if edge.loop or left in reach[right]:
            returning.add(number)
        if left not in reach[right]:
            order[left].append(right)
            for reached in reach.values():
                if left in reached:
                    reached |= reach[right]
    return order, returning


def _flow_first(graph: Graph) -> list[tuple[int, Edge]]:
    """Edges as met from the start of the flow, so that a cycle breaks where it turns back."""
    following = defaultdict(list)
    for edge in graph.edges:
        if not edge.loop:
            following[edge.source].append(edge.target)
    entered = {target for targets in following.values() for target in targets}
    met: dict[str, int] = {}
    for start in sorted(graph.nodes, key=lambda node: node.id in entered):
        queue = [start.id]
        for name in queue:
            if name not in met:
                met[name] = len(met)
                queue += following[name]
    return sorted(enumerate(graph.edges), key=lambda item: (item[1].loop, met[item[1].source]))


def _ranks(order: dict[str, list[str]]) -> dict[str, int]:
    from_the_right = list(TopologicalSorter(order).static_order())
    ranks = dict.fromkeys(order, 0)
    for name in reversed(from_the_right):
        for right in order[name]:
            ranks[right] = max(ranks[right], ranks[name] + 1)
    # A side input moves up to the node that it feeds.
    entering = Counter(right for rights in order.values() for right in rights)
    for name in from_the_right:
        if len(order[name]) > entering[name]:
            ranks[name] = min(ranks[right] for right in order[name]) - 1
    return ranks


def _roots(graph: Graph) -> dict[str, str]:
    """For each node, the node that represents its connected component."""
    roots = {node.id: node.id for node in graph.nodes}
    for edge in graph.edges:
        kept, merged = roots[edge.source], roots[edge.target]
        if kept != merged:
            roots = {name: kept if root == merged else root for name, root in roots.items()}
    return roots
