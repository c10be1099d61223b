"""The line behind each agent, variable and diagram step of a workflow."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Protocol

from marketplace.core.base.graph import Graph, Node
from marketplace.core.base.json_document import Document, read_json
from marketplace.core.workflows.layout import MANIFEST
from marketplace.core.workflows.roles import role_key, words_of
from marketplace.core.workflows.summary import Action, Agent, Summary, Variable
from marketplace.site.catalog.compression import Packed
from marketplace.site.catalog.models import Version
from marketplace.site.common.sql import select

_CONTENT = """
    SELECT content, full_size FROM catalog_storedfile JOIN catalog_blob ON sha256 = blob_id
    WHERE version_id = %s AND path = %s
"""

# Too common in labels or in commands to tie one to the other.
_COMMON_WORDS = frozenset({"a", "an", "and", "each", "git", "in", "of", "or", "run", "the", "to"})


class Workflow(Protocol):
    """A version, or a workflow that was found in a repository."""

    manifest: Any
    analysis: Any
    runs_on_host: Any

    def file_url(self, path: str) -> str: ...


class SourceLinks:
    """Links each fact to its line of code, or failing that to its line in the manifest."""

    def __init__(self, version: Workflow, summary: Summary, paths: Collection[str]) -> None:
        self.version, self.summary, self.paths = version, summary, paths

    def action(self, action: Action) -> str:
        return self._found(action) or self._declared("disclosures")

    def agent(self, agent: Agent) -> str:
        return self._found(agent) or self._declaration("role", agent.role, "agents")

    def variable(self, variable: Variable) -> str:
        return self._found(variable) or self._declaration("name", variable.name, "env")

    def steps(self, graph: Graph) -> dict[str, str]:
        """The link of each diagram node, by its id."""
        topology = self.version.manifest.get("topology") or {}
        roles = {node["id"]: node["role"] for node in topology.get("nodes", ())}
        agents = {role_key(agent.role): agent for agent in reversed(self.summary.agents)}
        inferred = (self.version.analysis.get("topology") or {}).get("nodes", ())
        steps = {it["id"]: it for it in inferred if not it["role"] and it["file"] in self.paths}

        def link(node: Node) -> str:
            # A node has no role where it is inferred, or its agent is one that the workflow makes.
            names = () if node.muted else (roles.get(node.id) or node.id, node.label)
            if agent := next((agents[key] for key in map(role_key, names) if key in agents), None):
                return self.agent(agent)
            if step := steps.get(node.id):
                return self._line(step["file"], step["line"])
            command = self._command_of(node)
            found = self._found(command) if command else ""
            if found or graph.inferred:
                return found or self._line(self.version.manifest["sandcastle"]["entrypoint"], 1)
            return self._declaration("id", node.id, "topology", "nodes")

        return {node.id: link(node) for node in graph.nodes}

    def _command_of(self, node: Node) -> Action | None:
        """The command that shares the most words with a step, as `npm test` with "Run tests"."""
        words = _key_words(f"{node.id} {node.label} {node.kind}")
        shared = {action: len(words & own) for action, own in self._commands if words & own}
        if node.kind == "human" or not shared:
            return None
        return max(shared, key=lambda action: (shared[action], action.kind != "hook"))

    @cached_property
    def _commands(self) -> list[tuple[Action, set[str]]]:
        kinds = ("process", "exec", "hook")
        return [(it, _key_words(it.detail)) for it in self.summary.actions if it.kind in kinds]

    def _found(self, entry: Action | Agent | Variable) -> str:
        return self._line(entry.file, entry.line) if entry.file in self.paths else ""

    def _declaration(self, key: str, value: str, *array: str) -> str:
        if not self._manifest:
            return self._declared()
        entries = self._manifest.strings(*array, key=key)
        return next((self._declared(*location) for location, it in entries if it == value), "")

    def _declared(self, *location: str | int) -> str:
        if not self._manifest:
            return self._line(self.version.manifest["sandcastle"]["entrypoint"], 1)
        return self._line(MANIFEST, self._manifest.line(location))

    @cached_property
    def _manifest(self) -> Document | None:
        if not isinstance(self.version, Version):
            return None  # it was drafted, and is in no file
        [stored] = select(_CONTENT, [self.version.pk, MANIFEST])
        return read_json(MANIFEST, Packed(*stored).content)

    def _line(self, path: str, line: int) -> str:
        return f"{self.version.file_url(path)}#L{line}"


def _key_words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text) if word not in _COMMON_WORDS}
