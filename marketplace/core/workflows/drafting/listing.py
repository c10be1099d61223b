"""A name, description and tags that say what sets a workflow apart.

Most workflows began as the same template, so what varies comes first, where a card shows it.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from marketplace.core.base import limits
from marketplace.core.base.secrets import redact
from marketplace.core.base.tags import fold_tag, tag_problem
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.parsing.program import CODE
from marketplace.core.workflows.analysis.sandcastle.prompts import prompt_path
from marketplace.core.workflows.analysis.sandcastle.topology import in_sentence, title
from marketplace.core.workflows.drafting.practices import find_practices, issue_label
from marketplace.core.workflows.roles import role_stems, words_of
from marketplace.core.workflows.traits import names

_PROVIDERS = {"claude-code": "Claude Code", "opencode": "OpenCode"}
_MANAGERS = {"pnpm": "pnpm", "bun": "Bun", "yarn": "Yarn"}  # these say more than "Node.js"
_TASKS = names.TASK_SOURCES | {
    "linear": "Linear issues",
    "jira": "Jira tickets",
    "beads": "Beads tasks",
    "files": "task files",
}
_EFFECTS = {
    "pushes": "pushes",
    "opens-pull-requests": "opens pull requests",
    "merges-pull-requests": "merges pull requests",
    "closes-issues": "closes issues",
}
# The usual roles, by the stem of their name.
_VERBS = {"plan": "plans", "implement": "implements", "review": "reviews", "merg": "merges"}
_UNTELLING = {"agent", "worker", "sandcastle", "issue", "issues", "ticket", "task", "completed"}
_ROLE_TAGS = {"review": "code-review", "qa": "qa", "secur": "security", "doc": "documentation"}
_USUAL_SCRIPTS = ("main", "index", "run")
_MOST_ROLES, _ROLE_CHARACTERS, _PROJECT_CHARACTERS, _SHORT_NAME = 3, 30, 60, 46


class Listing(NamedTuple):
    name: str
    description: str
    tags: list[str]


def draft_listing(analysis: Analysis, project: str) -> Listing:
    """`project` is the name of the repository or folder. It needs no manifest."""
    draft = _Draft(analysis, shortened(title(one_line(project)), _PROJECT_CHARACTERS))
    name = shortened(redact(draft.name()), limits.NAME_CHARACTERS)
    description = shortened(redact(draft.description()), limits.DESCRIPTION_CHARACTERS)
    tags = dict.fromkeys(fold_tag(tag) for tag in draft.tags() if not tag_problem(tag))
    return Listing(name, description, [*tags][: limits.TAGS])


def script_name(entrypoint: str) -> str:
    """`review` for `review.ts` and for `review/main.ts`. Nothing for the folder's main script."""
    folder, name = posixpath.split(posixpath.splitext(entrypoint)[0])
    parts = (*folder.split("/")[1:], name)
    return "-".join(dict.fromkeys(it for it in parts if it not in (*_USUAL_SCRIPTS, "src")))


def listed(words: Iterable[str]) -> str:
    *first, last = [*words] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _a(words: str) -> str:
    return f"{'an' if words[0] in 'aeiouAEIO' else 'a'} {words}"


class _Draft:
    def __init__(self, analysis: Analysis, project: str) -> None:
        self.analysis, self.project, self.traits = analysis, project, analysis.traits
        self.roles: list[str] = [node["role"] for node in analysis.topology["nodes"]]
        choices = [choice for call in analysis.calls for choice in call.choices]
        self.providers = [*dict.fromkeys(it.provider for it in choices if it.provider)]
        self.models = [*dict.fromkeys(it.models[0] for it in choices if it.models)]
        self.loops = any(edge.get("loop") for edge in analysis.topology["edges"])
        self.is_parallel = bool(analysis.fanned_out)
        self.practices = find_practices(analysis)
        # Another script in the folder may do more than this one.
        own_prompts = {prompt_path(path) for call in analysis.calls for path in call.prompt_files}
        others = {prompt_path(path) for call in analysis.facts.calls for path in call.prompt_files}
        own = (
            effect
            for effect in self.traits.effects
            if effect.place.file in own_prompts or effect.place.file not in others
            if effect.place.file in analysis.imported or not effect.place.file.endswith(CODE)
        )
        self.effects = [*dict.fromkeys(effect.kind for effect in own)]

    @cached_property
    def verbs(self) -> dict[str, str]:
        """For each role that is a usual one. `ticket-review` is; `security-review` is not."""
        telling = {role: [w for w in words_of(role) if w not in _UNTELLING] for role in self.roles}
        stems = {role: " ".join(sorted(role_stems(" ".join(it)))) for role, it in telling.items()}
        return {role: _VERBS.get(stem, "") for role, stem in stems.items() if stem in ("", *_VERBS)}

    @cached_property
    def special(self) -> list[str]:
        """The other roles. `fix (retry)` is `fix`, and one made from a missing name is left out."""
        plain = (re.split(r" ?[()]", role)[0] for role in self.roles if role not in self.verbs)
        others = filter(None, (in_sentence(role) for role in plain if role != "undefined"))
        return [*dict.fromkeys(shortened(role, _ROLE_CHARACTERS) for role in others)]

    @cached_property
    def stacks(self) -> list[str]:
        """Node.js comes last, since every template assumes it."""
        manager = next(
            (_MANAGERS[it] for it in self.traits.package_managers if it in _MANAGERS), ""
        )
        own = [names.STACKS[stack] for stack in self.traits.stack if stack != "node"]
        return own + ([manager or "Node.js"] if "node" in self.traits.stack else [])

    @cached_property
    def agents(self) -> list[str]:
        return [_PROVIDERS.get(it, it.title()) for it in self.providers if it != "custom"]

    def name(self) -> str:
        script = in_sentence(script_name(self.analysis.entrypoint))
        subject = " ".join(filter(None, (self.project, script))) or "Workflow"
        if not self.roles:
            return subject
        if "opens-pull-requests" in self.effects:
            noun = "issue-to-PR" if self.traits.task_sources else "pull request"
        else:
            noun = "issue" if self.traits.task_sources else ""
        noun += " loop" if self.loops else " pipeline" if self.roles[1:] else " agent"
        agent = [name.split()[0] for name in self.agents[:1]]
        words = [
            *(["parallel"] if self.is_parallel else []),
            *([stack for stack in self.stacks if stack != "Node.js"][:1] or agent),
            noun.strip(),
        ]
        name = f"{subject}: {' '.join(words)}"
        extras = [f"{len(self.roles)} agents"] if self.special[1:] else []
        extras += [f"{_a(it)} step" for it in self.special[:1] if self.roles[1:]]
        extras += ["review"] if "reviews" in self.verbs.values() else []
        # One line of a card, unless what is added sets the workflow apart.
        room = _SHORT_NAME * 2 if self.special else _SHORT_NAME
        return next((it for extra in extras if len(it := f"{name} with {extra}") <= room), name)

    def description(self) -> str:
        if not self.roles:
            return f"A Sandcastle workflow{f' from {self.project}' if self.project else ''}."
        work, stages, agents = self._work(), self._stages(), self._special_agents()
        origin = [*self._origin()]
        phrases = [practice.phrase for practice in self.practices]
        asks = [f"Asks for {listed(phrases[:count])}." for count in (3, 2, 1) if phrases]
        # Each takes the first of its wordings that fits, in order of importance.
        kept, room = [], limits.DESCRIPTION_CHARACTERS - len(work)
        for wordings in ([stages], [agents], asks, origin):
            kept.append(next((it for it in wordings if len(it) < room), ""))
            room -= len(kept[-1]) + bool(kept[-1])
        stages, agents, practices, template = kept
        return " ".join(filter(None, (work, agents, practices, stages, template)))

    def _work(self) -> str:
        """Such as "Codex turns GitHub issues into pull requests in a Bun project." """
        agents = listed(self.agents) or "A custom agent"
        if len(self.models) == 1 and len(self.models[0]) <= _ROLE_CHARACTERS:
            agents += f" ({self.models[0].rpartition('/')[2]})"
        tasks = listed(_TASKS[source] for source in self.traits.task_sources)
        if tasks and (label := issue_label(self.analysis)):
            tasks += f" labelled {label}"
        s = "" if self.agents[1:] else "s"
        opens = "opens-pull-requests" in self.effects
        if tasks and (opens or "merges" in self.verbs.values()):
            work = f"turn{s} {tasks} into {'pull requests' if opens else 'merged code'}"
        elif tasks:
            work = f"work{s} through {tasks}"
        elif self.roles[1:]:
            work = f"run{s} {len(self.roles)} agents"
        else:
            work = f"run{s} one {' '.join((*self.special, 'agent'))}"
        if tasks and not self.roles[1:] and not self.is_parallel:
            work += " with a single agent"
        stack = f" in {_a(listed(self.stacks))} project" if self.stacks else ""
        return f"{agents} {work}{stack}."

    def _special_agents(self) -> str:
        if not self.special or not self.roles[1:]:
            return ""
        verb = "Includes" if self.verbs else "Has"
        if not self.special[1:]:
            return f"{verb} {_a(self.special[0])} agent."
        more = len(self.special) - _MOST_ROLES
        shown = [*self.special[:_MOST_ROLES], f"{more} more"] if more > 1 else self.special
        return f"{verb} {listed(shown)} agents."

    def _stages(self) -> str:
        """Such as "With agents in parallel, it plans, implements and pushes." """
        effects = (_EFFECTS[kind] for kind in self.effects)
        stages = listed(dict.fromkeys(filter(None, (*self.verbs.values(), *effects))))
        if self.is_parallel:
            return f"With agents in parallel, it {stages}." if stages else "Runs in parallel."
        if self.loops:
            return f"In a loop, it {stages}." if stages else "Runs in a loop."
        return f"{title(stages)}." if stages else ""

    def _origin(self) -> Iterator[str]:
        """Its wordings, the longest first."""
        if not (origin := self.traits.origin):
            return
        prompts = [
            in_sentence(re.sub(r"[-_]?prompt$", "", posixpath.basename(it.file).partition(".")[0]))
            for it in origin.changes
            if it.change == "edited" and it.file in self.analysis.prompts and it.lines_added > 2
        ]
        whose = f"{self.project}'s take on" if self.project else "Based on"
        if not origin.changes:
            yield f"The stock {origin.name} template, unchanged."
        if prompts:
            which = f"{listed(filter(None, prompts))} prompt{'s' if prompts[1:] else ''}".strip()
            yield f"{whose} {origin.name}, with its own {which if len(prompts) < 4 else 'prompts'}."
        yield f"{whose} {origin.name}."
        yield f"Based on {origin.name}."

    def tags(self) -> Iterator[str]:
        """The rarest first, since a card shows only a few."""
        traits, stems = self.traits, [stem for role in self.roles for stem in role_stems(role)]
        roles = [
            tag for start, tag in _ROLE_TAGS.items() if any(s.startswith(start) for s in stems)
        ]
        yield from (stack for stack in traits.stack if stack != "node")
        yield from (manager for manager in traits.package_managers if manager in _MANAGERS)
        yield from (
            source for source in traits.task_sources if source not in ("github-issues", "files")
        )
        yield from ["pull-requests"] if "opens-pull-requests" in self.effects else []
        yield from (tag for tag in roles if tag != "code-review")
        yield from [it.tag for it in self.practices if it.tag != "tdd"][:2]
        yield from ["multi-model"] if self.agents[1:] else []
        yield from (it.tag for it in self.practices if it.tag == "tdd")
        yield from roles
        yield from ["parallel"] if self.is_parallel else []
        yield from ["single-agent"] if len(self.roles) == 1 and not self.is_parallel else []
        yield from ["github-issues"] if "github-issues" in traits.task_sources else []
        yield from (provider for provider in self.providers if provider != "custom")
        yield from traits.stack
        yield from (it.tag for it in self.practices)
