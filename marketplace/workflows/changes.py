"""How two versions of a workflow differ in what they do, from their manifests and analyses."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from marketplace.workflows.summary import Action, Json, actions

SANDCASTLE = "@ai-hero/sandcastle"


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
class Changes:
    started: list[Action]  # what only the new version runs
    stopped: list[Action]
    packages: list[Change]  # from npm; their code runs on the installer's machine
    agents: list[Change]
    env: list[Change]
    nodes: list[Change]
    edges: list[Change]
    settings: list[Change]
    runs_something_new: bool

    @property
    def widens_access(self) -> bool:
        """It runs something new, or is given a variable that it was not given before."""
        return self.runs_something_new or any(change.kind == "added" for change in self.env)

    def __bool__(self) -> bool:
        return any(vars(self).values())


def compare(
    old_manifest: Json, old_analysis: Json, new_manifest: Json, new_analysis: Json
) -> Changes:
    old, new = (old_manifest, old_analysis), (new_manifest, new_analysis)
    old_actions, new_actions = actions(*old), actions(*new)
    started, stopped = _only_in(new_actions, old_actions), _only_in(old_actions, new_actions)
    packages = between(npm_packages(*old), npm_packages(*new))
    # A command that moves from the host into the sandbox can do less than it could.
    on_host = {(action.label, action.detail) for action in old_actions if action.place == "host"}
    wider = any(a.place != "sandbox" or (a.label, a.detail) not in on_host for a in started)
    return Changes(
        started=started,
        stopped=stopped,
        packages=packages,
        agents=between(agents(*old), agents(*new)),
        env=between(env(*old), env(*new)),
        nodes=between(_nodes(old_manifest), _nodes(new_manifest)),
        edges=between(_edges(old_manifest), _edges(new_manifest)),
        settings=between(_settings(*old), _settings(*new)),
        runs_something_new=wider or any(change.kind == "added" for change in packages),
    )


def npm_packages(manifest: Json, analysis: Json) -> dict[str, str]:
    """Each package that it imports, with its range where one is stated."""
    sandcastle = manifest.get("sandcastle", {})
    name = sandcastle.get("packageName", SANDCASTLE)
    others = (package for package in analysis.get("npmPackages", ()) if package != name)
    return {name: sandcastle.get("versionRange", ""), **dict.fromkeys(others, "")}


def agents(manifest: Json, analysis: Json) -> dict[str, str]:
    """Each role, described. Where the code says otherwise than the manifest, both are given."""
    roles: dict[str, dict[str, None]] = {}
    for agent in (*manifest.get("agents", ()), *analysis.get("agents", ())):
        described = roles.setdefault(agent.get("role") or "unnamed", {})
        if agent.get("model") or not described:
            parallel = agent.get("parallel") and "parallel"
            described[_described(agent.get("provider"), agent.get("model"), parallel)] = None
    return {role: " / ".join(described) for role, described in roles.items()}


def env(manifest: Json, analysis: Json) -> dict[str, str]:
    """Each variable: required, optional, or only found in the code."""
    declared = {
        variable["name"]: "required" if variable.get("required") else "optional"
        for variable in manifest.get("env", ())
    }
    return declared | {n: "not declared" for n in analysis.get("env", ()) if n not in declared}


def _only_in(these: list[Action], those: list[Action]) -> list[Action]:
    """Code that could not be followed has no text to compare, so each occurrence counts."""
    known = Counter((action.place, action.label, action.detail) for action in those)
    found = []
    for action in these:
        key = (action.place, action.label, action.detail)
        if not known[key]:
            found.append(action)
        known[key] = max(known[key] - 1, 0) if action.place == "unknown" else 1
    return found


def between(old: dict[str, str], new: dict[str, str]) -> list[Change]:
    names = (name for name in {**new, **old} if old.get(name) != new.get(name))
    return [Change(name, old.get(name), new.get(name)) for name in names]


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


def _settings(manifest: Json, analysis: Json) -> dict[str, str]:
    sandboxes = {*manifest.get("sandboxProviders", ()), *analysis.get("sandboxProviders", ())}
    images = {image["name"] for image in analysis.get("sandboxImages", ())}
    settings = {
        "Entrypoint": manifest.get("sandcastle", {}).get("entrypoint"),
        "Sandboxes": ", ".join(sorted(sandboxes)),
        "Sandbox images": ", ".join(sorted(images)),
        "Network access": manifest.get("disclosures", {}).get("networkAccess"),
        "Licence": manifest.get("license"),
    }
    return {name: value for name, value in settings.items() if value}


def _described(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
