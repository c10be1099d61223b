"""What a workflow runs: its manifest and its analysis, set side by side.

`summarise` is the one answer. Pages, the API and the command line only format its result.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

from marketplace.core.workflows.layout import FOLDER, SANDCASTLE
from marketplace.core.workflows.roles import roles_meant
from marketplace.core.workflows.traits.describe import Trait, describe_traits
from marketplace.core.workflows.traits.names import EFFECTS
from marketplace.core.workflows.usage import usage

Place = Literal["host", "unknown", "remote", "image", "sandbox"]
Json = dict[str, Any]

HEADINGS: dict[Place, str] = {
    "host": "On your machine",
    "unknown": "Could not be followed",
    "remote": "Beyond the repository",
    "image": "When the image is built",
    "sandbox": "In the sandbox",
}
NETWORK_HEADING = "Network, in the author's words"
# Lockfiles record labels, so a reworded one looks like a new command.
_LABELS = {
    "hook": "Hook",
    "exec": "Command",
    "prompt": "Command in a prompt",
    "unresolved": "Read this yourself",
    "base-image": "Starts from",
    "build-step": "Runs",
    "image-setting": "Sets",
    "download": "Downloads",
    "runs-download": "Downloads and runs",
    "process": "Starts a process",
    "mount": "Shares a path with the sandbox",
    "no-sandbox": "Runs without a sandbox",
    "filesystem": "Touches files",
    "network": "Uses the network",
    "dynamic-code": "Runs code made at run time",
    "environment": "Hands over your environment",
    "sudo": "Runs as root",
    **EFFECTS,
}
_CAUSES = {"code": "by its code", "prompt": "a prompt asks an agent to do this"}
# One path with nothing left out of it, and a note. Whatever else is said of a mount is partial.
_WHOLE_MOUNT = re.compile(r"[^\s…]+ \([^…]+\)")
# What shows that a host command's text is not all of it: a `…`, a variable that the workflow's
# code may set, or one of the package's files.
_OPEN_ENDED_ON_HOST = re.compile(rf"[…$]|%\w+%|\{{\{{|{re.escape(FOLDER)}")


@dataclass(frozen=True)
class Action:
    place: Place
    kind: str  # a key of `_LABELS`, or a kind of host access or effect from a newer analyser
    label: str
    detail: str
    file: str = ""  # empty where it is declared but was not found in the code
    line: int = 0
    end_line: int = 0
    declared: bool = False
    partly_known: bool = False  # code that does something else could be described the same
    downloads: tuple[str, ...] = ()  # the addresses that a step of the image fetches

    def __str__(self) -> str:
        return f"{self.place}: {self.label}: {self.detail}"

    @property
    def heading(self) -> str:
        return HEADINGS[self.place]

    @property
    def is_in_prompt(self) -> bool:
        return self.kind == "prompt"

    @property
    def needs_caution(self) -> bool:
        return self.place in ("host", "unknown", "remote") or self.kind == "runs-download"


@dataclass(frozen=True)
class Agent:
    role: str
    provider: str | None  # this and the model are None where the code chooses at run time
    model: str | None
    parallel: bool
    runs_in: tuple[Place, ...]
    declared: bool
    file: str = ""  # of its call; empty where none was found
    line: int = 0
    prompt_file: str | None = None

    @property
    def on_host(self) -> bool:
        return "host" in self.runs_in

    @property
    def marks(self) -> list[str]:
        marks = {
            "parallel": self.parallel,
            "no sandbox": self.on_host,
            "undeclared": not self.declared,
        }
        return [mark for mark, applies in marks.items() if applies]

    @property
    def provider_text(self) -> str:
        return self.provider or "provider chosen at run time"

    @property
    def model_text(self) -> str:
        return self.model or "model chosen at run time"


@dataclass(frozen=True)
class Variable:
    name: str
    declared: bool
    required: bool
    description: str
    uses: tuple[str, ...]  # of "read", "passed" and "example"
    file: str = ""  # of its first use in code, or else its line in `.env.example`
    line: int = 0

    @property
    def need(self) -> str:
        return "required" if self.required else "optional" if self.declared else "undeclared"


@dataclass(frozen=True)
class Summary:
    actions: list[Action]  # every occurrence, in the order of `HEADINGS`
    agents: list[Agent]
    variables: list[Variable]
    npm_packages: dict[str, str]  # Sandcastle first; each with its range, where one is stated
    sandboxes: list[str]
    images: list[str]
    network: str | None  # in the author's words
    traits: list[Trait]
    usage: str  # its command-line arguments, such as `PACKAGE [VERSION]`

    @property
    def roles(self) -> dict[str, str]:
        """Each role, with the provider and model of every agent that has it."""
        roles: dict[str, dict[str, None]] = {}
        for agent in self.agents:
            parts = (agent.provider, agent.model, "parallel" if agent.parallel else None)
            roles.setdefault(agent.role, {})[", ".join(filter(None, parts))] = None
        return {role: " / ".join(described) for role, described in roles.items()}

    @property
    def npm_specs(self) -> list[str]:
        return ["@".join(filter(None, package)) for package in self.npm_packages.items()]

    @property
    def needs(self) -> dict[str, list[str]]:
        """What must be there for it to run, under the titles that the CLI and the site use."""
        needs = {"npm packages": self.npm_specs, "Sandboxes": self.sandboxes, "Images": self.images}
        return {title: names for title, names in needs.items() if names}

    @property
    def nothing_found(self) -> str:
        """What to say of an empty place. Code that was not followed may run anything."""
        is_whole = all(action.place != "unknown" for action in self.actions)
        return "none found" if is_whole else "none found in the code that was followed"

    def by_place(self) -> dict[Place, list[Action]]:
        """Each distinct action once. The host and the sandbox are there even when empty."""
        places: dict[Place, dict[tuple[str, str], Action]] = {place: {} for place in HEADINGS}
        for action in self.actions:
            places[action.place].setdefault((action.label, action.detail), action)
        return {
            place: list(found.values())
            for place, found in places.items()
            if found or place in ("host", "sandbox")
        }

    def to_json(self) -> Json:
        return {
            "actions": [_to_json(it) for found in self.by_place().values() for it in found],
            "agents": [_to_json(agent) for agent in self.agents],
            "variables": [_to_json(variable) for variable in self.variables],
            "npmPackages": self.npm_packages,
            "sandboxes": self.sandboxes,
            "images": self.images,
            "network": self.network,
            "usage": self.usage,
        }


def summarise(manifest: Json, analysis: Json) -> Summary:
    """The manifest may be empty, and the analysis may come from an earlier release."""
    disclosures, runtime = manifest.get("disclosures", {}), manifest.get("sandcastle", {})
    # For entries with no "runsIn": if any call has no sandbox, it could be theirs.
    unconfined = any(item["kind"] == "no-sandbox" for item in analysis.get("hostAccess", ()))
    assumed: Place = "host" if unconfined else "sandbox"
    found = [
        *_hooks(disclosures, analysis, assumed),
        *_host_access(analysis),
        *(
            _action("unknown", "unresolved", item["what"], item, partly_known=True)
            for item in analysis.get("unresolved", ())
        ),
        *map(_effect, analysis.get("effects", ())),
        *map(_image_step, analysis.get("imageSteps", ())),
        *_sandbox_commands(disclosures, analysis, assumed),
    ]
    sandcastle = runtime.get("packageName", SANDCASTLE)
    imports = {name: "" for name in analysis.get("npmPackages", ()) if name != sandcastle}
    sandboxes = [*manifest.get("sandboxProviders", ()), *analysis.get("sandboxProviders", ())]
    return Summary(
        actions=sorted(found, key=lambda action: list(HEADINGS).index(action.place)),
        agents=_agents(manifest.get("agents", []), analysis.get("agents", []), assumed),
        variables=_variables(manifest.get("env", []), analysis),
        npm_packages={sandcastle: runtime.get("versionRange", ""), **imports},
        sandboxes=list(dict.fromkeys(sandboxes)),
        images=[image["name"] for image in analysis.get("sandboxImages", ())],
        network=disclosures.get("networkAccess") or None,
        traits=describe_traits(analysis),
        usage=usage(analysis.get("arguments", ())),
    )


def with_summary(manifest: Json, analysis: Json) -> Json:
    """The analysis as the API and `inspect --json` give it."""
    return analysis | {"whatItRuns": summarise(manifest, analysis).to_json()}


def _host_access(analysis: Json) -> Iterator[Action]:
    """Of most calls the analysis gives the command, path or address, but no options or data."""
    plain = set(map(_lines, analysis.get("plainCommands", ())))
    for item in analysis.get("hostAccess", ()):
        kind, detail = item["kind"], item["detail"]
        if kind == "mount":
            is_whole = bool(_WHOLE_MOUNT.fullmatch(detail))
        else:
            is_whole = _lines(item) in plain and not _OPEN_ENDED_ON_HOST.search(detail)
        yield _action("host", kind, detail, item, partly_known=not is_whole)


def _hooks(disclosures: Json, analysis: Json, assumed: Place) -> Iterator[Action]:
    for side in ("host", "sandbox"):
        declared = dict.fromkeys(disclosures.get(f"{side}Hooks", ()))
        found = [hook for hook in analysis.get("hooks", ()) if hook["side"] == side]
        located = {hook["command"] for hook in found}
        named = declared | dict.fromkeys(analysis.get(f"{side}Hooks", ()))
        for hook in found + [{"command": command} for command in named if command not in located]:
            places: Iterable[Place] = ["host"] if side == "host" else _places(hook, assumed)
            yield from _command(places, "hook", hook, hook["command"] in declared)


def _sandbox_commands(disclosures: Json, analysis: Json, assumed: Place) -> Iterator[Action]:
    for item in analysis.get("sandboxCommands", ()):
        yield from _command(_places(item, assumed), "exec", item, declared=False)
    declared = disclosures.get("usesShellExpansion", False)
    blocks = analysis.get("shellBlocks", [])
    if not blocks and (declared or analysis.get("usesShellExpansion")):
        blocks = [{"command": "not located"}]
    for block in blocks:
        yield from _command(_places(block, assumed), "prompt", block, declared)


def _command(places: Iterable[Place], kind: str, item: Json, declared: bool) -> Iterator[Action]:
    command = item["command"]
    for place in places:
        is_open = bool(_OPEN_ENDED_ON_HOST.search(command)) if place == "host" else "…" in command
        yield _action(place, kind, command, item, declared=declared, partly_known=is_open)


def _effect(item: Json) -> Action:
    kind: str = item["kind"]
    cause: str = item["by"]
    return Action("remote", kind, _LABELS.get(kind, kind), _CAUSES.get(cause, cause), *_lines(item))


def _image_step(step: Json) -> Action:
    command, downloads = step["command"], tuple(step.get("downloads", ()))
    keyword = command.partition(" ")[0].upper()
    if keyword == "FROM":
        kind, downloads = "base-image", ()
    elif step.get("runsDownload"):
        kind = "runs-download"
    elif downloads:
        kind = "download"
    else:
        kind = "build-step" if keyword == "RUN" else "image-setting"
    return _action("image", kind, command, step, downloads=downloads, partly_known="…" in command)


def _action(place: Place, kind: str, detail: str, item: Json, **rest: Any) -> Action:
    label = _LABELS.get(kind, "Reaches the host")
    return Action(place, kind, label, detail, *_lines(item), **rest)


def _agents(declared: list[Json], found: list[Json], assumed: Place) -> list[Agent]:
    """Each agent that the code runs, under its declared role. Then those only declared."""
    calls = [_agent(item, assumed) for item in found]
    claims = [_agent(item, assumed) for item in declared]
    meant = roles_meant([it.role for it in claims], [it.role for it in calls])
    by_role: dict[str, list[Agent]] = {}
    for claim in claims:
        for role in meant[claim.role]:
            by_role.setdefault(role, []).append(claim)
    spare = [claim for claim in claims if not meant[claim.role]]  # for calls that have no name
    agents: dict[tuple[object, ...], Agent] = {}
    matched: set[Agent] = set()
    for call in calls:
        candidates = by_role.get(call.role) or [it for it in spare if it not in matched]
        agent = call
        if match := next((it for it in candidates if _could_be(call, it)), None):
            matched.add(match)
            provider, model = call.provider or match.provider, call.model or match.model
            agent = replace(call, role=match.role, provider=provider, model=model, declared=True)
            agent = replace(agent, parallel=call.parallel or match.parallel)
        agents.setdefault((agent.role, agent.provider, agent.model, agent.runs_in), agent)
    return [*agents.values(), *(replace(it, declared=True) for it in claims if it not in matched)]


def _could_be(call: Agent, claim: Agent) -> bool:
    return call.provider in (None, claim.provider) and call.model in (None, claim.model)


def _agent(item: Json, assumed: Place) -> Agent:
    file, line, _ = _lines(item)
    return Agent(
        role=item.get("role") or "unnamed",
        provider=item.get("provider"),
        model=item.get("model"),
        parallel=bool(item.get("parallel")),
        runs_in=_places(item, assumed),
        declared=False,
        file=file,
        line=line,
        prompt_file=item.get("promptFile"),
    )


def _variables(env: list[Json], analysis: Json) -> list[Variable]:
    declared = {variable["name"]: variable for variable in env}
    uses: dict[str, list[Json]] = {name: [] for name in (*declared, *analysis.get("env", ()))}
    for use in sorted(analysis.get("variables", ()), key=lambda use: use["use"] == "example"):
        uses.setdefault(use["name"], []).append(use)
    return [
        Variable(
            name,
            name in declared,
            declared.get(name, {}).get("required", False),
            declared.get(name, {}).get("description") or "",
            tuple(dict.fromkeys(use["use"] for use in found)),
            *_lines(found[0] if found else {})[:2],
        )
        for name, found in uses.items()
    ]


def _places(item: Json, assumed: Place) -> tuple[Place, ...]:
    return tuple(place for place in HEADINGS if place in item.get("runsIn", ())) or (assumed,)


def _lines(item: Json) -> tuple[str, int, int]:
    line = item.get("line") or 0
    return item.get("file") or "", line, item.get("endLine") or line


def _to_json(entry: Action | Agent | Variable) -> Json:
    return {_camel_case(name): value for name, value in vars(entry).items()}


@cache
def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
