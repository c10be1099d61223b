"""The analysis of a workflow's files, and its JSON."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import escape_controls, shortened
from marketplace.core.workflows.analysis.domain.facts import Access, AgentCall, Facts, Where
from marketplace.core.workflows.analysis.domain.values import HOLE, shown
from marketplace.core.workflows.analysis.host import dockerfile, environment
from marketplace.core.workflows.analysis.host.arguments import Argument, find_arguments
from marketplace.core.workflows.analysis.parsing.program import Program, is_test
from marketplace.core.workflows.analysis.parsing.syntax import SourceLine
from marketplace.core.workflows.analysis.passes import interpret
from marketplace.core.workflows.analysis.sandcastle import prompts
from marketplace.core.workflows.analysis.sandcastle.prompts import Block, Prompt
from marketplace.core.workflows.analysis.sandcastle.topology import infer_topology
from marketplace.core.workflows.analysis.steps import Step, find_steps, with_steps
from marketplace.core.workflows.layout import SANDCASTLE, is_inside_folder
from marketplace.core.workflows.ranges import admits_older_than
from marketplace.core.workflows.traits.derive import Traits, derive_traits

T = TypeVar("T")
_DETAIL_CHARACTERS, _COMMAND_CHARACTERS = 160, 1000


class Settings(NamedTuple):
    """The manifest's `sandcastle` object."""

    entrypoint: str
    version_range: str
    package_name: str = SANDCASTLE


@dataclass
class Analysis:
    entrypoint: str
    facts: Facts
    calls: list[AgentCall]  # the entrypoint's; `facts.calls` has those of unused code too
    imported: set[str]  # the files that the entrypoint imports
    fanned_out: set[str]
    prompts: dict[str, Prompt]
    blocks: list[Block]
    arguments: list[Argument]
    example: dict[str, environment.ExampleVariable]
    topology: dict[str, Any]  # the agents alone
    image_steps: list[dict[str, Any]]
    traits: Traits
    steps: list[Step]

    @property
    def env_in_code(self) -> dict[str, SourceLine]:
        names = (name for name in self.facts.env if environment.NAME.fullmatch(name))
        return {name: self.facts.env[name] for name in names if name not in environment.AMBIENT}

    def names_variable(self, name: str) -> bool:
        """Whether `.env.example` has a variable, or the code reads it or passes it on."""
        return name in self.example or name in self.facts.env or name in self.facts.passed_env

    @property
    def runs_on_host(self) -> bool:
        """Unresolved code counts, since it may do anything."""
        facts = self.facts
        return bool(facts.access or facts.unresolved) or any(h.side == "host" for h in facts.hooks)

    @property
    def is_complete(self) -> bool:
        """Whether every Sandcastle call was found and read."""
        return all(item.cause == "other" for item in self.facts.unresolved)

    def commands(self, side: str) -> list[str]:
        return list(dict.fromkeys(h.command for h in self.facts.hooks if h.side == side))

    def to_json(self) -> dict[str, Any]:
        facts = self.facts
        variables, agents = _first(self._variables()), _first(self._agents())
        prompts_run_in = self._prompts_run_in()
        return {
            "entrypoint": redact(self.entrypoint),
            "agents": agents,
            "hostHooks": [_clean(command) for command in self.commands("host")],
            "sandboxHooks": [_clean(command) for command in self.commands("sandbox")],
            "usesShellExpansion": bool(self.blocks),
            "env": list(dict.fromkeys(variable["name"] for variable in variables)),
            "variables": variables,
            "arguments": _first(
                {"name": _clean(it.name), "required": it.required, **_at(it.place)}
                for it in self.arguments
            ),
            "sandboxProviders": list(facts.sandboxes),
            "sandboxImages": _first(
                {"name": _brief(name), **_at(place)} for name, place in facts.images.items()
            ),
            "imageSteps": _first(map(_image_step, self.image_steps)),
            "npmPackages": _first(_brief(name) for name in sorted(facts.packages)),
            "hostAccess": [
                {"kind": kind, "detail": _brief(detail), **_at(place)}
                for kind, detail, place in _listed_access(facts)
            ],
            "plainCommands": _first(
                _at(it) for it in facts.access if it not in facts.partly_described
            ),
            "unresolved": _first(
                {"what": _brief(item.what), **_at(item.place)}
                for item in sorted(
                    facts.unresolved, key=lambda item: (item.cause == "other", item.place)
                )
            ),
            "hooks": [
                {"side": side, "command": _clean(command), **_at(place)}
                | self._runs_in(runs_in or {side})
                for (side, command, place), runs_in in facts.hooks.items()
            ],
            "shellBlocks": [
                {"command": _command(command), **_at(SourceLine(file, line)), "endLine": end}
                | self._runs_in(
                    prompts_run_in.get(file) or prompts_run_in.get(SourceLine(file, line), set())
                )
                for command, file, line, end in self.blocks
            ],
            "sandboxCommands": _first(
                {"command": _command(command), **_at(place)} | self._runs_in(runs_in)
                for (command, place), runs_in in facts.sandbox_commands.items()
            ),
            "topology": with_steps(self.topology | {"nodes": self._nodes()}, self.steps),
            **_traits(self.traits),
        }

    def _runs_in(self, runs_in: set[Where]) -> dict[str, Any]:
        return {"runsIn": self.facts.sides(runs_in or {"any-in-package"})}

    def _prompts_run_in(self) -> dict[str | SourceLine, set[Where]]:
        """By a prompt's file or, for an inline prompt, by its call."""
        found: dict[str | SourceLine, set[Where]] = {}
        for call in self.facts.calls:
            found.setdefault(call.place, set()).update(call.runs_in)
            for path in map(prompts.prompt_path, call.prompt_files):
                found.setdefault(path, set()).update(call.runs_in)
        for path in [key for key in found if isinstance(key, str) and HOLE in key]:
            for file in prompts.candidates(path, self.prompts):
                found.setdefault(file, set()).update(found[path])
        return found

    def _variables(self) -> Iterable[dict[str, Any]]:
        active = (name for name, entry in self.example.items() if entry.active)
        uses = {
            "example": {n: SourceLine(environment.EXAMPLE, self.example[n].line) for n in active},
            "read": self.env_in_code,
            "passed": self.facts.passed_env,
        }
        for use, places in uses.items():
            for name in filter(environment.NAME.fullmatch, places):
                yield {"name": _clean(name), "use": use, **_at(places[name])}

    def _nodes(self) -> list[dict[str, Any]]:
        """The diagram's steps, each with the first call that runs it."""
        places = {c.role: call.place for call in reversed(self.calls) for c in call.choices}
        return [node | _at(places[node["role"]]) for node in self.topology["nodes"]]

    def _agents(self) -> Iterable[dict[str, Any]]:
        agents: dict[tuple[str, str | None, str | None], dict[str, Any]] = {}
        runs_in: dict[tuple[str, str | None, str | None], set[Where]] = {}
        known = {(call.place, c.role) for call in self.calls for c in call.choices if c.provider}
        for call in self.calls:
            paths = map(prompts.prompt_path, call.prompt_files)
            prompt = next((redact(path) for path in paths if path in self.prompts), None)
            for role, _, provider, models, _ in call.choices:
                if not provider and (call.place, role) in known:
                    continue  # the same call, evaluated with unknown arguments
                for model in models or (None,):
                    agent = {"role": role, "provider": provider, "model": model}
                    use = {"parallel": role in self.fanned_out, "promptFile": prompt}
                    agents.setdefault((role, provider, model), agent | use | _at(call.place))
                    runs_in.setdefault((role, provider, model), set()).update(call.runs_in)
        return (agent | self._runs_in(runs_in[key]) for key, agent in agents.items())


def analyse(files: FileSet, settings: Settings) -> Analysis:
    """Reads the files under `.sandcastle/`, of which the entrypoint must be one."""
    files = {path: file for path, file in files.items() if is_inside_folder(path)}
    program = Program(files, settings.entrypoint, settings.package_name)
    facts, flow, reached = interpret(program)
    _downgrade_unused_tests(facts, reached)
    for path in program.other_code:
        facts.add_unresolved(
            "a script or program that is not JavaScript or TypeScript", SourceLine(path, 1)
        )
    if len(facts.calls) > limits.ANALYSIS_ENTRIES:
        facts.add_unresolved(
            "more agent calls than can be listed", SourceLine(settings.entrypoint, 1), "complexity"
        )
        facts.calls = dict.fromkeys(_first(facts.calls))
    if sum(map(len, facts.access.values())) > limits.ANALYSIS_ENTRIES:
        facts.add_unresolved(
            "more host access than can be listed", SourceLine(settings.entrypoint, 1)
        )
    image_steps = dockerfile.image_steps(files)
    if len(image_steps) > limits.ANALYSIS_ENTRIES:
        facts.add_unresolved(
            "more build steps than can be listed", SourceLine(image_steps[-1]["file"], 1)
        )
    calls = [call for call in facts.calls if call.reached] or list(facts.calls)
    used = _prompts_used(facts, files)
    blocks = _first(_blocks(facts, used, settings.version_range))
    traits = derive_traits(program, facts, used, blocks, image_steps)
    return Analysis(
        entrypoint=settings.entrypoint,
        facts=facts,
        calls=calls,
        imported=reached,
        fanned_out=flow.fanned_out,
        prompts=used,
        blocks=blocks,
        arguments=find_arguments(program, reached),
        example=environment.example_entries(files),
        topology=infer_topology(calls, flow),
        image_steps=image_steps,
        traits=traits,
        steps=find_steps(calls, flow, used, traits),
    )


def _downgrade_unused_tests(facts: Facts, reached: set[str]) -> None:
    """Tests pass Sandcastle to mocks, so an unimported test's unresolved code only warns."""
    unresolved, facts.unresolved = facts.unresolved, {}
    for what, place, cause in unresolved:
        is_unused_test = is_test(place.file) and place.file not in reached
        facts.add_unresolved(
            what, place, "other" if is_unused_test and cause in ("hook", "syntax") else cause
        )


def _prompts_used(facts: Facts, files: FileSet) -> dict[str, Prompt]:
    places = {prompts.prompt_path(path): c.place for c in facts.calls for path in c.prompt_files}
    used: dict[str, None] = {}
    for path, place in places.items():
        if path in files:
            used[path] = None
        elif HOLE in path:
            used |= dict.fromkeys(prompts.candidates(path, files))
            facts.add_unresolved("which prompt file a call reads", place)
    for path in used:
        if len(files[path].content) > limits.ANALYSED_SOURCE_BYTES:
            facts.add_unresolved("a file too large to analyse", SourceLine(path, 1), "size")
    return {path: Prompt(path, files[path].text[: limits.ANALYSED_SOURCE_BYTES]) for path in used}


def _blocks(facts: Facts, used: dict[str, Prompt], version_range: str) -> Iterable[Block]:
    for prompt in used.values():
        # Reading a range is slow, and few prompts have a comment.
        in_comments = "<!--" in prompt.text and admits_older_than(version_range, (0, 13, 0))
        yield from prompt.blocks(in_comments=in_comments)
    for call in facts.calls:
        file, line = call.place
        for inline in call.prompts:
            for block in Prompt(file, shown(inline)).blocks(in_comments=True):
                if admits_older_than(version_range, (0, 5, 4)):
                    yield block._replace(line=line, end_line=line)


def _listed_access(facts: Facts) -> list[Access]:
    """Host access in source order. Over the limit, the first of each kind and line is kept."""
    ranked: list[tuple[int, Access]] = []
    kinds: set[str] = set()
    for here in facts.access.values():
        for rank, access in enumerate(here, start=1):
            ranked.append((rank if access.kind in kinds else 0, access))
            kinds.add(access.kind)
    kept = _first(access for _, access in sorted(ranked, key=lambda pair: pair[0]))
    return sorted(kept, key=lambda access: access.place)


def _traits(traits: Traits) -> dict[str, Any]:
    origin = traits.origin
    places = {
        "stack": traits.stack,
        "packageManagers": traits.package_managers,
        "taskSources": traits.task_sources,
        "basedOn": {origin.name: origin.place} if origin else {},
    }
    return {
        **{trait: list(values) for trait, values in places.items()},
        "basedOn": origin.name if origin else None,
        "effects": [{"kind": kind, "by": by, **_at(place)} for kind, by, place in traits.effects],
        "templateChanges": _first(
            {"change": change, "linesAdded": added, "linesRemoved": removed}
            | _at(SourceLine(file, line))
            for file, change, added, removed, line in (origin.changes if origin else ())
        ),
        "evidence": [
            {"trait": trait, "value": value, **_at(place)}
            for trait, values in places.items()
            for value, place in values.items()
        ],
    }


def _image_step(step: dict[str, Any]) -> dict[str, Any]:
    return step | {
        "command": _command(step["command"]),
        "downloads": _first(map(_brief, step["downloads"])),
        "file": redact(step["file"]),
    }


def _first(entries: Iterable[T]) -> list[T]:
    return list(islice(entries, limits.ANALYSIS_ENTRIES))


def _at(place: SourceLine) -> dict[str, Any]:
    return {"file": redact(place.file), "line": place.line}


def _clean(text: str) -> str:
    return escape_controls(redact(text))


def _command(text: str) -> str:
    return shortened(_clean(text), _COMMAND_CHARACTERS)


def _brief(text: str) -> str:
    """One short line. The middle is cut, because a mount's note comes at the end."""
    line = re.sub(r"\s+", " ", _clean(text)).strip()
    if len(line) <= _DETAIL_CHARACTERS:
        return line
    return f"{line[: _DETAIL_CHARACTERS - 61]}…{line[-60:]}"
