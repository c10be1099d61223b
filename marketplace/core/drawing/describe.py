"""A graph in words, for screen readers and tooltips."""

from marketplace.core.base.graph import Edge, Graph, Node
from marketplace.core.base.text import escape_controls

_NOT_STEPS = ("deck", "more")


def describe(graph: Graph) -> list[str]:
    """A sentence for each node, followed by one for each edge that leaves it."""
    names = {node.id: _name(node) for node in graph.nodes}
    sentences = ["This diagram is inferred: the author drew none."] if graph.inferred else []
    for node in graph.nodes:
        sentences.append(f"{describe_node(node)}.")
        sentences += [_describe_edge(edge, names) for edge in graph.edges if edge.source == node.id]
    return [escape_controls(sentence) for sentence in sentences]


def describe_node(node: Node) -> str:
    facts = [f"{node.kind} step".strip()] if node.muted and node.kind not in _NOT_STEPS else []
    facts += [f"{node.provider} agent"] if node.provider else []
    facts += [node.detail] if node.detail else []
    facts += ["several run in parallel"] if node.fan_out else []
    return f"{_name(node)}: {', '.join(facts)}" if facts else _name(node)


def _name(node: Node) -> str:
    return node.label.strip() or node.id


def _describe_edge(edge: Edge, names: dict[str, str]) -> str:
    if edge.source == edge.target:
        action = "repeats"
    else:
        action = f"{'loops back' if edge.loop else 'leads'} to {names[edge.target]}"
    return f"{names[edge.source]} {action}{f' ({edge.label})' if edge.label else ''}."
