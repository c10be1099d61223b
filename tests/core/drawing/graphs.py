"""Graphs of every shape that a diagram must cope with."""

import random
from itertools import pairwise

from hypothesis import strategies as st

from marketplace.core.base import limits
from marketplace.core.base.graph import Edge, Graph, Node

PROVIDERS = ("claude-code", "codex", "pi", "opencode", "cursor", "copilot")
AWKWARD_TEXTS = (
    "代码审查 ✨ 한국어",
    "x" * 280,
    "w" * 64,
    "مراجعة الشيفرة قبل الدمج (CI) 2",
    "👩‍👩‍👧 🇯🇵 कोड समीक्षा ตรวจสอบ",
    '<script>"&\x00\u202e\ud800\n</svg>',
)


def agent(name, provider="claude-code", detail="claude-opus-4-7", **more):
    return Node(name, name, provider, detail, **more)


def step(name, kind="git"):
    return Node(name, name, muted=True, kind=kind)


def chain(nodes, *more):
    return Graph(tuple(nodes), (*(Edge(a.id, b.id) for a, b in pairwise(nodes)), *more))


def tangle(seed, nodes=limits.GRAPH_NODES, edges=limits.GRAPH_EDGES):
    pick = random.Random(seed)
    names = [f"Step {number}" for number in range(nodes)]
    return Graph(
        tuple(agent(name, pick.choice(PROVIDERS)) for name in names),
        tuple(
            Edge(
                *pick.choices(names, k=2), pick.choice(["", "", "on failure"]), pick.random() < 0.15
            )
            for _ in range(edges)
        ),
    )


_STAGES = "Triage Research Specify Design Scaffold Implement Test Review Harden Document Stage Ship"

SHAPES = {
    "one": Graph((agent("Fixer"),), inferred=True),
    "review": Graph(
        (
            agent("Planner"),
            agent("Implementer", "codex", "gpt-5.4", fan_out=True),
            agent("Reviewer", "cursor", "composer-2"),
            step("Merge"),
        ),
        (
            Edge("Planner", "Implementer"),
            Edge("Implementer", "Reviewer"),
            Edge("Reviewer", "Merge", "approved"),
            Edge("Reviewer", "Implementer", "changes requested", loop=True),
        ),
    ),
    "diamond": Graph(
        (
            step("Diff"),
            agent("Security", "pi"),
            agent("Speed", "opencode"),
            agent("Style", "copilot"),
            agent("Judge"),
            step("Sign off", "human"),
        ),
        (
            *(Edge("Diff", name) for name in ("Security", "Speed", "Style")),
            *(Edge(name, "Judge") for name in ("Security", "Speed", "Style")),
            Edge("Judge", "Sign off"),
            Edge("Judge", "Speed", "unclear", loop=True),
        ),
    ),
    "long": chain(
        [agent(name, PROVIDERS[number // 2]) for number, name in enumerate(_STAGES.split())],
        Edge("Review", "Implement", "rework", loop=True),
    ),
    "knots": chain(
        [agent("Write"), step("Tests", "test"), agent("Repair", "codex"), step("Report", "report")],
        Edge("Write", "Write", "until done", loop=True),
        Edge("Tests", "Repair", "flaky"),
        Edge("Repair", "Write"),
        Edge("Tests", "Report", "green"),
    ),
    "islands": Graph(
        (agent("Left"), agent("Right", "pi"), agent("Alone", "codex"), step("Script", "shell")),
        (Edge("Left", "Right"), Edge("Right", "Left", loop=True)),
    ),
    "deck": Graph(
        (
            agent("@acme/web", "", "1.2.0"),
            agent("@acme/json", "", "^2.0.0"),
            agent("@acme/log", "", "~0.3.1"),
        ),
        (Edge("@acme/web", "@acme/json"), Edge("@acme/web", "@acme/log")),
    ),
    "scripts": chain(
        [Node(f"n{number}", text, "pi", text) for number, text in enumerate(AWKWARD_TEXTS)],
        Edge("n1", "n0", AWKWARD_TEXTS[0], loop=True),
    ),
    "crowd": Graph(tuple(agent(f"Agent {number}") for number in range(limits.GRAPH_NODES))),
    "spinning": Graph((agent("Retry"),), (Edge("Retry", "Retry", loop=True),) * 128),
    "largest": tangle(1),
}


@st.composite
def graphs(draw):
    labels = st.sampled_from(["", "ok", "changes requested", "w" * 64])
    names = [f"n{number}" for number in range(draw(st.integers(1, 14)))]
    nodes = [
        Node(
            name,
            draw(labels),
            "pi",
            draw(labels),
            muted=draw(st.booleans()),
            fan_out=draw(st.booleans()),
        )
        for name in names
    ]
    edge = st.builds(Edge, st.sampled_from(names), st.sampled_from(names), labels, st.booleans())
    start = chain(nodes[: draw(st.integers(0, len(nodes)))]).edges
    return Graph(tuple(nodes), (*start, *draw(st.lists(edge, max_size=16))))
