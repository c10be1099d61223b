"""Calls that Sandcastle is sure to reject. Where a value is in doubt, nothing is reported."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from marketplace.core.base import limits
from marketplace.core.base.text import quoted
from marketplace.core.workflows.analysis.domain import heap
from marketplace.core.workflows.analysis.domain.facts import Rejection
from marketplace.core.workflows.analysis.domain.state import State, new_object
from marketplace.core.workflows.analysis.domain.values import (
    ANY_KEY,
    COPIED,
    Agent,
    Array,
    Const,
    Handle,
    Object,
    Value,
    is_absent,
    is_nullish,
)
from marketplace.core.workflows.analysis.parsing.syntax import Node, children, part, written
from marketplace.core.workflows.analysis.sandcastle.prompts import BUILT_IN_ARGUMENTS, prompt_path

# What is wrong, and the first release of Sandcastle that rejects it.
Problem = tuple[str, tuple[int, int, int]]

_RUNS = ("run", "worktree.run", "sandbox.run")
_NEED_SANDBOX = ("run", "worktree.run", "createSandbox", "worktree.createSandbox")
_REMOTE = ("vercel", "daytona", "createIsolatedSandboxProvider")
_CANNOT_RESUME = ("cursor", "opencode", "copilot")
_ENV_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_NAME = re.compile(r"[\w$]+")
_NUMBER = re.compile(r"-?\d{1,15}(\.\d{1,15})?")


@dataclass
class _Options:
    """What is certain of one options object."""

    state: State
    value: Value
    at: Node

    def get(self, *path: str) -> Value:
        value = self.value
        for key in path:
            value = self.state.member(value, key, self.at)
        return value

    def lacks(self, key: str) -> bool:
        """Whether the key is absent. One that holds `undefined` may have been tested first."""
        return all(
            isinstance(one, Object)
            and not (one.inherits or heap.is_open(self.state, one, key))
            and one.props.keys().isdisjoint((key, ANY_KEY, COPIED))
            for one in self.value
        )

    def has(self, key: str) -> bool:
        known = Const | Object | Agent | Handle
        return all(isinstance(atom, known) and not is_nullish(atom) for atom in self.get(key))

    def text(self, *path: str) -> str | None:
        match self.get(*path):
            case (Const() as only,) if only.exact and not is_nullish(only):
                return only.text
        return None

    def number(self, *path: str) -> float | None:
        text = self.text(*path)
        return float(text) if text and _NUMBER.fullmatch(text) else None

    def keys(self, key: str) -> frozenset[str]:
        """The keys that this option's object has, whichever object it is."""
        return _shared(
            frozenset(name for name in one.props if _is_set(one, name))
            if isinstance(one, Object)
            else frozenset()
            for one in self.get(key)
        )


def _is_set(one: Object, key: str) -> bool:
    return key not in (ANY_KEY, COPIED) and not any(map(is_absent, one.props[key]))


def _shared(sets: Iterator[frozenset[str]]) -> frozenset[str]:
    return next(sets, frozenset()).intersection(*sets)


def env_names(state: State, options: Value, at: Node) -> frozenset[str]:
    """The names that an agent's or a sandbox's `env` option is sure to set."""
    is_plain = all(isinstance(atom, Object) for atom in options)
    return _Options(state, options, at).keys("env") if is_plain else frozenset()


def env_of(value: Value) -> frozenset[str]:
    """The `env` names that an existing agent or sandbox is sure to set."""
    return _shared(a.env if isinstance(a, Agent | Handle) else frozenset() for a in value)


def output(state: State, options: Value, at: Node) -> Value:
    """What `Output.object` and `Output.string` give."""
    made = new_object(at, {key: state.member(options, key, at) for key in ("tag", "maxRetries")})
    state.escape(state.member(options, "schema", at), at)
    return (made,)


def check(state: State, call: str, options: Value, at: Node, inside: Value = ()) -> None:
    """`call` is such as `run` or `worktree.run`. `inside` is the sandbox of `sandbox.run`."""
    state.facts.starts_sandcastle |= state.reached
    if not options or not all(isinstance(atom, Object) for atom in options):
        return
    first, *others = (list(_problems(call, _Options(state, (one,), at), inside)) for one in options)
    problems = [problem for problem in first if all(problem in other for other in others)]
    if problems and len(state.facts.rejections) < limits.FINDINGS and not _is_guarded(state, at):
        for reason, since in problems:
            state.facts.rejections.setdefault(Rejection(reason, since, at.place), state.reached)


def _problems(call: str, options: _Options, inside: Value) -> Iterator[Problem]:
    if call in _NEED_SANDBOX and options.lacks("sandbox"):
        yield 'it has no "sandbox". Give it one, such as docker()', (0, 3, 0)
    if call == "createWorktree" and options.lacks("branchStrategy"):
        yield 'it has no "branchStrategy". Give it one', (0, 5, 0)
    if call in ("run", "interactive"):
        yield from _branch_strategy(options)
    if call.endswith(("run", "interactive")):
        if options.lacks("agent"):
            yield 'it has no "agent". Give it one, such as claudeCode(model)', (0, 2, 0)
        yield from _prompt(call, options)
        yield from _env(options, inside)
    if call in _RUNS:
        floor = (0, 11, 0) if inside else (0, 0, 0)  # an open sandbox took no session before
        yield from ((reason, max(since, floor)) for reason, since in _session(options))
        yield from _timeouts(options)
    if call == "run" and options.has("output"):
        yield from _output(options)


def _prompt(call: str, options: _Options) -> Iterator[Problem]:
    if options.has("prompt") and options.has("promptFile"):
        yield 'it has both "prompt" and "promptFile". Keep one', (0, 0, 0)
    elif options.lacks("prompt") and options.lacks("promptFile"):
        if call in (*_RUNS, "sandbox.interactive"):
            yield 'it has neither "prompt" nor "promptFile". Give it one', (0, 1, 4)
    elif options.lacks("promptFile"):
        if options.keys("promptArgs"):
            yield 'an inline "prompt" takes no "promptArgs". Use "promptFile"', (0, 5, 4)
    else:
        for name in sorted(options.keys("promptArgs") & BUILT_IN_ARGUMENTS):
            yield f'{name} is built in. Take it out of "promptArgs"', (0, 1, 7)


def _env(options: _Options, inside: Value) -> Iterator[Problem]:
    own = env_of(options.get("agent"))
    if both := own & env_of(inside or options.get("sandbox")):
        reason = f'the agent and the sandbox both set {quoted(min(both))} in "env". Keep one'
        yield reason, (0, 13, 0) if inside else (0, 4, 1)
    if inside and (invalid := [name for name in own if not _ENV_NAME.fullmatch(name)]):
        yield f"{quoted(min(invalid))} cannot be a variable's name. Rename it", (0, 13, 0)


def _branch_strategy(options: _Options) -> Iterator[Problem]:
    factories = {a.factory if isinstance(a, Handle) else "" for a in options.get("sandbox")}
    is_head = options.text("branchStrategy", "type") == "head"
    if is_head and factories.issubset(_REMOTE):
        yield 'a remote sandbox cannot use the "head" branch strategy. Choose another', (0, 4, 1)
    is_local = options.lacks("sandbox") or factories.isdisjoint(("", *_REMOTE))
    copies = all(
        isinstance(paths, Array) and paths.ordered and paths.items
        for paths in options.get("copyToWorktree")
    )
    if copies and (is_head or (is_local and options.lacks("branchStrategy"))):
        reason = '"copyToWorktree" needs a worktree. Set "branchStrategy" to one other than "head"'
        yield reason, (0, 5, 0)


def _session(options: _Options) -> Iterator[Problem]:
    if options.text("forkSession") == "true" and options.lacks("resumeSession"):
        yield '"forkSession" needs "resumeSession". Call fork() on a result', (0, 6, 6)
    if options.has("resumeSession") and options.text("resumeSession") != "":
        if (options.number("maxIterations") or 1) > 1:
            yield '"resumeSession" allows one iteration. Remove "maxIterations"', (0, 5, 0)
        if _cannot_resume(options):
            yield 'this agent cannot resume a session. Remove "resumeSession"', (0, 6, 6)


def _output(options: _Options) -> Iterator[Problem]:
    if options.number("maxIterations") not in (None, 1):
        yield '"output" allows one iteration. Remove "maxIterations"', (0, 5, 9)
    retries = options.number("output", "maxRetries") or 0.0
    if retries < 0 or not retries.is_integer():
        yield '"maxRetries" must be a whole number, 0 or more. Correct it', (0, 11, 0)
    elif retries and _cannot_resume(options):
        yield 'this agent cannot resume a session to retry. Remove "maxRetries"', (0, 11, 0)
    tag, prompt = options.text("output", "tag"), _prompt_text(options)
    if tag and prompt is not None and f"<{tag}>" not in prompt:
        yield f'the prompt never names {quoted(f"<{tag}>")}, the tag of "output". Add it', (0, 5, 9)


def _timeouts(options: _Options) -> Iterator[Problem]:
    for key in ("idleTimeoutSeconds", "completionTimeoutSeconds"):
        if (seconds := options.number(key)) is not None and seconds <= 0:
            yield f'"{key}" must be more than 0. Correct it', (0, 13, 0)


def _cannot_resume(options: _Options) -> bool:
    return all(isinstance(a, Agent) and a.provider in _CANNOT_RESUME for a in options.get("agent"))


def _prompt_text(options: _Options) -> str | None:
    if options.lacks("promptFile"):
        return options.text("prompt")
    file = options.state.program.files.get(prompt_path(options.text("promptFile") or ""))
    if file is None or len(file.content) > limits.ANALYSED_SOURCE_BYTES:
        return None
    options.state.spend(len(file.content) // 4096)
    return file.text


def _is_guarded(state: State, call: Node) -> bool:
    """Whether the code first tests an object that it passes on whole.

    Every branch is read, so `if (step.promptFile) run({ ...step, promptArgs })` is also read for
    the steps that never get there.
    """
    passed: set[str] = set()
    for argument in children(part(call, "arguments"))[:1]:
        spreads = [one for one in children(argument) if one.type == "spread_element"]
        for whole in spreads if argument.type == "object" else [argument]:
            passed.update(_NAME.findall(written(whole))[:1])
    return bool(passed) and any(
        not passed.isdisjoint(_NAME.findall(written(test))) for test in _tests_before(state, call)
    )


def _tests_before(state: State, node: Node) -> Iterator[Node | None]:
    while outer := node.parent:
        state.spend(1 + len(outer.named_children) // 4)
        if outer.type in ("if_statement", "ternary_expression"):
            yield part(outer, "condition")
        elif outer.type == "switch_statement":
            yield part(outer, "value")
        elif outer.type == "binary_expression" and part(outer, "left") != node:
            yield part(outer, "left")
        elif outer.type == "statement_block":
            earlier = (one for one in children(outer) if one.end_byte <= node.start_byte)
            yield from (part(one, "condition") for one in earlier if one.type == "if_statement")
        node = outer
