"""Seeded inputs, shaped like a real catalogue."""

import itertools
import json
import random
from bisect import bisect
from collections.abc import Iterator, Sequence
from typing import Any

from marketplace.core.base.checked import CheckedPackage
from marketplace.core.base.files import File
from marketplace.core.base.graph import Edge, Graph, Node

COMMON_WORDS = """
    agent review code test issue branch plan merge fix pull request build run commit change
    workflow prompt sandbox check release docs refactor security migrate upgrade dependency
    coverage triage lint deploy parallel loop report summary changelog database schema typescript
    python frontend backend performance accessibility translate audit verify implement design
    feature regression benchmark monitor document generate resolve conflict repository package
"""
SYLLABLES = [a + b for a in "bcdfghklmnprstvz" for b in ("a", "e", "i", "o", "u", "an", "er", "ol")]
MODELS = {
    "claude-code": "claude-opus-4-8",
    "codex": "gpt-5.4",
    "opencode": "big-pickle",
    "cursor": "composer-2",
    "copilot": "claude-sonnet-4.5",
    "pi": "claude-sonnet-4-6",
}
SANDBOXES = ("docker", "podman", "vercel")


class Zipf:
    """Draws from `values`, the nth of which comes up 1/n as often as the first."""

    def __init__(self, values: Sequence[str], rng: random.Random) -> None:
        self.values = values
        self._rng = rng
        self._weights = list(itertools.accumulate(1 / n for n in range(1, len(values) + 1)))

    def draw(self, count: int = 1) -> list[str]:
        return self._rng.choices(self.values, cum_weights=self._weights, k=count)

    def one(self) -> str:
        return self.values[bisect(self._weights, self._rng.random() * self._weights[-1])]


class Generator:
    """`words`, `tags` and `authors` each list their `values`, the commonest first."""

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        vocabulary = list(dict.fromkeys([*COMMON_WORDS.split(), *self._invent_words(40_000)]))
        self.words = Zipf(vocabulary, self.rng)
        self.tags = Zipf(vocabulary[:2_000], self.rng)
        self.authors = Zipf(vocabulary[-10_000:], self.rng)
        self._providers = Zipf(list(MODELS), self.rng)
        self._sandboxes = Zipf(SANDBOXES, self.rng)
        self._prose = self.words.draw(1_000_000)
        self._serial = itertools.count(1)

    def _invent_words(self, count: int) -> Iterator[str]:
        for _ in range(count):
            yield "".join(self.rng.choices(SYLLABLES, k=self.rng.randint(2, 4)))

    def text(self, words: int) -> str:
        # A slice of ready prose: drawing each word afresh would be most of a large load's time.
        start = self.rng.randrange(len(self._prose) - words)
        return " ".join(self._prose[start : start + words])

    def readme(self, name: str) -> str:
        """Log-normal in length: half are under 2 KB, and one in twenty is over 8 KB."""
        sections = max(1, round(self.rng.lognormvariate(1.4, 0.85)))
        body = (f"## {self.text(2).capitalize()}\n\n{self.text(66)}.\n" for _ in range(sections))
        return "\n".join([f"# {name}\n", *body])

    def graph(self, size: int | None = None) -> Graph:
        """A flow of `size` nodes, by default 3 to 12, with branches, joins and feedback loops."""
        rng = self.rng
        size = size or rng.randint(3, 12)
        pairs = [(rng.randrange(max(0, n - 3), n), n) for n in range(1, size)]
        pairs += [(n - 2, n) for n in range(2, size) if rng.random() < 0.2]
        edges = [
            Edge(f"n{a}", f"n{b}", self.text(1) if rng.random() < 0.25 else "")
            for a, b in dict.fromkeys(pairs)
        ]
        edges += [
            Edge(f"n{b}", f"n{a}", self.text(1), loop=True)
            for a, b in rng.sample(pairs, k=round(size / 8))
        ]
        return Graph(tuple(self._node(n) for n in range(size)), tuple(edges))

    def _node(self, number: int) -> Node:
        label = self.text(self.rng.randint(1, 2)).capitalize()
        if number and self.rng.random() < 0.2:
            return Node(f"n{number}", label, muted=True, kind="git")
        provider = self._providers.one()
        fan_out = self.rng.random() < 0.15
        return Node(f"n{number}", label, provider, MODELS[provider], fan_out=fan_out)

    def package(self) -> CheckedPackage:
        """A workflow whose `namespace` names its author. No two share a slug."""
        name = self.text(self.rng.randint(2, 4)).title()
        slug = f"{name.lower().replace(' ', '-')}-{next(self._serial)}"
        description = self.text(self.rng.randint(8, 24)).capitalize() + "."
        tags = tuple(dict.fromkeys(self.tags.draw(self.rng.randint(1, 6))))
        graph = self.graph()
        agents = [node for node in graph.nodes if not node.muted]
        manifest: dict[str, Any] = {"name": name, "slug": slug, "description": description}
        return CheckedPackage(
            kind="workflow",
            namespace=self.authors.one(),
            slug=slug,
            version="1.0.0",
            name=name,
            description=description,
            license="MIT",
            manifest=manifest,
            files={
                "workflow.json": File(json.dumps(manifest).encode()),
                "README.md": File(self.readme(name).encode()),
            },
            installed_paths=frozenset(),
            readme_path="README.md",
            graph=graph,
            tags=tags,
            roles=tuple(dict.fromkeys(node.label.lower() for node in agents)),
            providers=tuple(dict.fromkeys(node.provider for node in agents)),
            sandboxes=tuple(self._sandboxes.draw()),
            runs_on_host=self.rng.random() < 0.5,
        )

    def packages(self, count: int) -> Iterator[CheckedPackage]:
        return (self.package() for _ in range(count))
