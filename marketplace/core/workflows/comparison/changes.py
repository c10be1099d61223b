"""What changes between two versions of a workflow, and whether that widens its access.

`compare` is the one answer. `update`, `add`, the compare page and the version list format it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from marketplace.core.workflows.comparison.fingerprints import Fingerprints
from marketplace.core.workflows.comparison.opaque import alterable, opaque_changes
from marketplace.core.workflows.summary import NETWORK_HEADING, Action, Json, Summary, summarise

_LOCAL_SANDBOXES = ("docker", "podman")


@dataclass(frozen=True)
class Change:
    """One named thing, described before and after. None where a version lacks it."""

    name: str
    old: str | None
    new: str | None

    @property
    def kind(self) -> Literal["added", "removed", "changed"]:
        return "added" if self.old is None else "removed" if self.new is None else "changed"


@dataclass(frozen=True)
class Grant:
    """Something besides an action that a workflow is given, or that data leaves through."""

    kind: str
    detail: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.detail}"

    @property
    def label(self) -> str:
        return _GRANT_LABELS[self.kind]


_GRANT_LABELS = {
    "npm": "npm package",
    "env": "Variable",
    "network": NETWORK_HEADING,
    "agent": "Agent's provider",
    "host agent": "Agent with no sandbox",
    "sandbox provider": "Sandbox",
    "sandbox image": "Sandbox image",
}


@dataclass(frozen=True)
class ComparedVersion:
    """One of the two versions."""

    files: Fingerprints
    access: list[str]  # from `access_of`
    manifest: Json = field(default_factory=dict)
    summary: Summary | None = None  # None where only a lockfile remembers the version

    @classmethod
    def of(cls, manifest: Json, analysis: Json, files: Fingerprints) -> Self:
        summary = summarise(manifest, analysis)
        return cls(files, access_of(summary), manifest, summary)


@dataclass(frozen=True)
class Changes:
    # What widens access:
    started: list[Action] = field(default_factory=list)
    granted: list[Grant] = field(default_factory=list)
    # What may: opaque changes, by path with their hashes, and the actions that they could alter.
    opaque: list[Change] = field(default_factory=list)
    altered: list[Action] = field(default_factory=list)
    # The rest is reported only if the old version is still available:
    narrowed: list[Action] = field(default_factory=list)
    stopped: list[Action] = field(default_factory=list)
    packages: list[Change] = field(default_factory=list)
    agents: list[Change] = field(default_factory=list)
    env: list[Change] = field(default_factory=list)
    nodes: list[Change] = field(default_factory=list)
    edges: list[Change] = field(default_factory=list)
    settings: list[Change] = field(default_factory=list)

    @property
    def widens(self) -> bool:
        return bool(self.started or self.granted)

    @property
    def sections(self) -> dict[str, list[Change]]:
        return {
            "npm packages": self.packages,
            "Agents": self.agents,
            "Environment": self.env,
            "Steps": self.nodes,
            "Arrows": self.edges,
            "Settings": self.settings,
        }


def compare(old: ComparedVersion, new: ComparedVersion) -> Changes:
    summary = new.summary
    assert summary is not None
    known = set(old.access)
    entrypoint = _entrypoint(new) if old.summary and _entrypoint(old) != _entrypoint(new) else None
    paths = opaque_changes(old.files, new.files, summary, entrypoint)
    appeared = _beyond(summary.actions, old.access)
    narrowed = [it for it in appeared if not known.isdisjoint(map(str, _wider_forms(it)))]
    started = [action for action in appeared if action not in narrowed]
    granted = [grant for grant in _grants(summary) if str(grant) not in known]
    kept = [*new.access, *(str(form) for it in narrowed for form in _wider_forms(it))]
    stopped = _beyond(old.summary.actions, kept) if old.summary else []
    if _is_same_program(old, new):
        # The code is the same, so any new finding in it comes from a newer analyser.
        started = [action for action in started if not action.file]
        found = {Grant("env", it.name) for it in summary.variables if it.file and not it.declared}
        granted = [grant for grant in granted if grant not in found]
    changes = Changes(
        started=started,
        granted=granted,
        opaque=[Change(path, _hash(old, path), _hash(new, path)) for path in paths],
        altered=alterable(summary) if paths else [],
        narrowed=narrowed,
        stopped=stopped,
    )
    if old.summary is None:
        return changes
    return replace(
        changes,
        packages=between(old.summary.npm_packages, summary.npm_packages),
        agents=between(old.summary.roles, summary.roles),
        env=between(*({v.name: v.need for v in it.variables} for it in (old.summary, summary))),
        nodes=between(_nodes(old.manifest), _nodes(new.manifest)),
        edges=between(_edges(old.manifest), _edges(new.manifest)),
        settings=between(_settings(old, old.summary), _settings(new, summary)),
    )


def widening_notice(old: str, new: str) -> str:
    return f"{new} runs or is given something that {old} was not."


def access_of(summary: Summary) -> list[str]:
    """All that a version runs and is given, as a lockfile records it."""
    # Code that could not be followed has no text to compare, so each occurrence counts.
    unknown = [str(action) for action in summary.actions if action.place == "unknown"]
    known = {str(action) for action in summary.actions if action.place != "unknown"}
    return sorted([*known, *map(str, _grants(summary)), *unknown])


def between(old: dict[str, str], new: dict[str, str]) -> list[Change]:
    names = (name for name in {**new, **old} if old.get(name) != new.get(name))
    return [Change(name, old.get(name), new.get(name)) for name in names]


def _grants(summary: Summary) -> list[Grant]:
    sentences = re.split(r"(?<=[.;!?]) ", " ".join((summary.network or "").split()))
    found: dict[str, Iterable[str]] = {
        "npm": summary.npm_packages,
        "env": (variable.name for variable in summary.variables),
        "network": (sentence.rstrip(".;!?") for sentence in sentences if sentence),
        "agent": (_vendor(agent.provider_text, agent.model) for agent in summary.agents),
        "host agent": (agent.role for agent in summary.agents if agent.on_host),
        "sandbox provider": (name for name in summary.sandboxes if name not in _LOCAL_SANDBOXES),
        "sandbox image": summary.images,
    }
    return [Grant(kind, it) for kind, details in found.items() for it in dict.fromkeys(details)]


def _vendor(provider: str, model: str | None) -> str:
    """A model such as `openai/gpt-5` names the service that the code is sent to."""
    service, slash, _ = (model or "").partition("/")
    return f"{provider}, through {service}" if slash else provider


def _beyond(actions: list[Action], access: list[str]) -> list[Action]:
    known = Counter(access)
    found = []
    for action in actions:
        key = str(action)
        if not known[key]:
            found.append(action)
        known[key] = max(known[key] - 1, 0) if action.place == "unknown" else 1
    return found


def _wider_forms(action: Action) -> Iterator[Action]:
    if action.place == "sandbox":
        yield replace(action, place="host")
    if action.kind == "mount" and action.detail.endswith("read-only)"):
        yield replace(action, detail=action.detail.removesuffix("read-only)") + "writable)")


def _is_same_program(old: ComparedVersion, new: ComparedVersion) -> bool:
    """Whether the versions differ only in comments and layout."""
    if not new.files or old.files.keys() != new.files.keys():
        return False
    same_start = old.manifest.get("sandcastle") == new.manifest.get("sandcastle")
    pairs = ((old.files[path], file) for path, file in new.files.items())
    is_same = (a.is_within(b) and b.is_within(a) and a.prose == b.prose for a, b in pairs)
    return same_start and all(is_same)


def _hash(side: ComparedVersion, path: str) -> str | None:
    return side.files[path].text if path in side.files else None


def _entrypoint(side: ComparedVersion) -> str | None:
    entrypoint: str | None = side.manifest.get("sandcastle", {}).get("entrypoint")
    return entrypoint


def _nodes(manifest: Json) -> dict[str, str]:
    return {
        node["id"]: _described(
            node["label"], node.get("role"), node.get("kind"), node.get("fanOut") and "parallel"
        )
        for node in (manifest.get("topology") or {}).get("nodes", ())
    }


def _edges(manifest: Json) -> dict[str, str]:
    edges: dict[str, list[str]] = {}
    for edge in (manifest.get("topology") or {}).get("edges", ()):
        described = _described(edge.get("label"), edge.get("loop") and "loop")
        edges.setdefault(f"{edge['from']} → {edge['to']}", []).append(described)
    return {name: " / ".join(sorted(described)) for name, described in edges.items()}


def _settings(side: ComparedVersion, summary: Summary) -> dict[str, str]:
    settings = {
        "Entrypoint": _entrypoint(side),
        "Sandboxes": ", ".join(sorted(summary.sandboxes)),
        "Sandbox images": ", ".join(sorted(summary.images)),
        "Network access": summary.network,
        "Licence": side.manifest.get("license"),
    }
    return {name: value for name, value in settings.items() if value}


def _described(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
