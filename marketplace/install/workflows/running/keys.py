"""Checks on keys and other variables. No message ever holds a value.

A variable has two possible readers. Sandcastle gives `.sandcastle/.env` to the sandbox alone,
and the workflow's own code sees only the environment of its process.
"""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from marketplace.core.base.encoding import encoding_error
from marketplace.core.base.files import File
from marketplace.core.base.findings import Failure
from marketplace.core.base.gitignore import ignored_paths, tracked_paths
from marketplace.core.workflows import env_file
from marketplace.core.workflows.env_file import ENV_FILE
from marketplace.core.workflows.private_files import GITIGNORE, RULES
from marketplace.install.workflows.running.workflow import Check, Step, Workflow

# Any one of these signs an agent in. pi and opencode take too many to list.
_AGENT_KEYS = {
    "claude-code": ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"),
    "codex": ("CODEX_API_KEY", "OPENAI_API_KEY", "OPENAI_KEY"),
    "cursor": ("CURSOR_API_KEY",),
    "copilot": ("COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"),
}
_CLAUDE_KEYS = _AGENT_KEYS["claude-code"]
_CLAUDE_GATEWAYS = ("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX")
_HINTS = {
    "CLAUDE_CODE_OAUTH_TOKEN": "For a Claude subscription: `claude setup-token` prints one.",
    "ANTHROPIC_API_KEY": "An Anthropic API key.",
}
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|PAT\b", re.I)


@dataclass(frozen=True)
class Need:
    names: tuple[str, ...]  # any one will do
    in_sandbox: bool
    on_host: bool

    def __str__(self) -> str:
        return " or ".join(self.names)


class Keys:
    """A workflow's needs, beside `.sandcastle/.env` and the environment that it would start in."""

    def __init__(self, root: Path, workflow: Workflow, environment: Mapping[str, str]) -> None:
        self._root, self._workflow, self._environment = root, workflow, environment
        text = _read(root / ENV_FILE)
        # Sandcastle finds no name in UTF-16. A stray byte in a comment does no harm.
        if "\0" in text and (problem := encoding_error(ENV_FILE, (root / ENV_FILE).read_bytes())):
            raise Failure(f"{ENV_FILE}: {problem.message}")
        self._seen, self._meant = env_file.parse(text), env_file.intended(text)
        self._example = env_file.intended(workflow.example)

    def checks(self) -> list[Check]:
        found = [self._check(need) for need in needs_of(self._workflow)]
        return found or [Check("env", True, "It needs no variable.")]

    def unmet(self) -> list[Need]:
        return [need for need in needs_of(self._workflow) if not self._check(need).ok]

    def unmet_by_hand(self) -> list[Need]:
        """Without `run`, nothing passes a value from the file on to the code."""
        unmet = self.unmet()
        return [
            replace(need, in_sandbox=need.in_sandbox and need in unmet)
            for need in needs_of(self._workflow)
            if need in unmet or need.on_host
        ]

    def for_the_code(self) -> dict[str, str]:
        """The values in `.sandcastle/.env` that the code reads, and that its process lacks."""
        names = (name for name in _read_on_host(self._workflow) if not self._environment.get(name))
        return {name: value for name in names if (value := self._filled(name))}

    def known_lines(self, need: Need) -> dict[str, str]:
        """The line of `.sandcastle/.env` that meets a need with nobody being asked, if any."""
        for name in need.names if need.in_sandbox else ():
            if value := self._filled(name):
                return {name: value}
            if self._environment.get(name):
                return {name: ""}  # Sandcastle then takes it from the shell
            if value := self.defaults().get(name, ""):
                return {name: value}
        return {}

    def defaults(self) -> dict[str, str]:
        """The settings in `.env.example` that `.env` lacks."""
        return {
            name: value
            for name, value in self._example.items()
            if value and name.isidentifier() and not env_file.is_placeholder(value)
            if name not in self._meant and not self._environment.get(name)
        }

    def description(self, name: str) -> str:
        declared = {it.name: it.description for it in self._workflow.summary.variables}
        return declared.get(name) or _HINTS.get(name, "")

    def _filled(self, name: str) -> str:
        value = self._meant.get(name, "")
        is_untouched = value == self._example.get(name) and env_file.is_placeholder(value)
        return "" if is_untouched else value

    def _reaches_sandbox(self, name: str) -> bool:
        if name not in self._seen or self._seen[name] != self._meant.get(name):
            return False
        return bool(self._filled(name) if self._seen[name] else self._environment.get(name))

    def _check(self, need: Need) -> Check:
        gateways = _CLAUDE_GATEWAYS if set(_CLAUDE_KEYS) <= set(need.names) else ()
        loads_file = "dotenv" in self._workflow.summary.npm_packages
        for name in (*need.names, *gateways):
            if need.in_sandbox and self._reaches_sandbox(name):
                source = "is set in" if self._seen[name] else "comes from your shell, through"
                return Check("env", True, f"{name} {source} {ENV_FILE}.")
            if not need.in_sandbox and self._environment.get(name):
                return Check("env", True, f"{name} is set in your shell.")
            if not need.in_sandbox and loads_file and self._filled(name):
                return Check("env", True, f"{name} is set in {ENV_FILE}.")
        problems = (self._misplaced(name, need) for name in need.names)
        message, advice = next(filter(None, problems), None) or self._absent(need)
        return Check("env", False, message, advice)

    def _misplaced(self, name: str, need: Need) -> tuple[str, str] | None:
        if not need.in_sandbox:
            message = (
                f"The code reads {name} from your shell, but it is in {ENV_FILE}, "
                "which Sandcastle gives only to the sandbox."
            )
            advice = f"Run `export {name}=…`, or use `sandmarket run`, which passes it on."
            return (message, advice) if self._filled(name) else None
        if name in self._meant and self._seen.get(name) != self._meant[name]:
            extra = "a trailing comment" if name in self._seen else "`export`"
            message = f"Sandcastle misreads {name} in {ENV_FILE}, because its line has {extra}."
            return message, f"Write that line as {name}=VALUE, with nothing else on it."
        if self._seen.get(name):
            return f"{name} still has its placeholder.", f"Put your own value in {ENV_FILE}."
        if self._environment.get(name):
            message = f"{name} is in your shell, but the sandbox gets only what {ENV_FILE} lists."
            return message, f"Add the line {name}= to {ENV_FILE}."
        if env_file.intended(_read(self._root / ".env")).get(name):
            return f"{name} is in .env, which Sandcastle does not read.", f"Move it to {ENV_FILE}."
        return None

    def _absent(self, need: Need) -> tuple[str, str]:
        name = need.names[0]
        where = f"Set {need} in {ENV_FILE}." if need.in_sandbox else f"Run `export {name}=…`."
        return f"{need} is not set.", f"{where} {self.description(name)}".strip()


def needs_of(workflow: Workflow) -> list[Need]:
    """What the manifest requires or, with none, what `.env.example` leaves to be filled in."""
    summary, example = workflow.summary, env_file.intended(workflow.example)
    if "env" in workflow.manifest:
        required = [variable.name for variable in summary.variables if variable.required]
    else:
        required = [name for name, it in example.items() if not it or env_file.is_placeholder(it)]
    providers = {agent.provider for agent in summary.agents}
    # pi and opencode take an Anthropic key, but no subscription's token.
    is_either = "claude-code" in providers and not providers & {"pi", "opencode"}
    host = _read_on_host(workflow)
    passed = {variable.name for variable in summary.variables if "passed" in variable.uses}
    needs = []
    for name in filter(str.isidentifier, required):
        in_sandbox = name in example or name not in host
        if is_either and name in _CLAUDE_KEYS and in_sandbox:
            needs.append(Need(_CLAUDE_KEYS, True, False))
        elif in_sandbox and name in passed and name not in host and name not in example:
            continue  # the code supplies it
        else:
            needs.append(Need((name,), in_sandbox, name in host))
    covered = {name for need in needs for name in need.names} | passed
    has_api_key = any(name.upper().endswith("API_KEY") for name in required)
    for names in _agent_keys(workflow):
        # Other agents can be pointed at any vendor, whose key may have any name.
        may_differ = has_api_key and names != _CLAUDE_KEYS
        if not may_differ and not covered.intersection((*names, *_CLAUDE_GATEWAYS)):
            needs.append(Need(names, True, False))
    if summary.agents and not summary.sandboxes and all(it.on_host for it in summary.agents):
        # With no sandbox, agents inherit the shell, so either place will do.
        in_shell = [need for need in needs if any(map(os.environ.get, need.names))]
        needs = [replace(it, in_sandbox=False) if it in in_shell else it for it in needs]
    return list(dict.fromkeys(needs))


def _agent_keys(workflow: Workflow) -> Iterator[tuple[str, ...]]:
    """For each role in a sandbox, the keys of every provider that may play it."""
    summary = workflow.summary
    if any(action.kind in ("mount", "environment") for action in summary.actions):
        return  # the login may come that way
    roles: dict[str, list[tuple[str, ...]]] = {}
    for agent in summary.agents:
        keys = () if agent.on_host else _AGENT_KEYS.get(agent.provider or "", ())
        roles.setdefault(agent.role, []).append(keys)
    for choices in filter(all, roles.values()):
        yield tuple(dict.fromkeys(name for keys in choices for name in keys))


def _read_on_host(workflow: Workflow) -> set[str]:
    """The variables that the code reads, or that a command on the host expands."""
    summary = workflow.summary
    commands = " ".join(action.detail for action in summary.actions if action.place == "host")
    expanded = set(re.findall(r"\$\{?(\w+)", commands))
    return {it.name for it in summary.variables if "read" in it.uses or it.name in expanded}


def is_secret(need: Need, name: str) -> bool:
    return need.in_sandbox or bool(_SECRET_NAME.search(name))


def check_ignored(root: Path) -> Check:
    if tracked_paths(root, ENV_FILE):
        advice = f"Run `git rm --cached {ENV_FILE}`, and replace any key that was committed."
        return Check("env-ignored", False, f"git tracks {ENV_FILE}, so no rule hides it.", advice)
    if ignored_paths(root, [ENV_FILE]):
        return Check("env-ignored", True, f"git ignores {ENV_FILE}.")

    def add_rules() -> None:
        with (root / GITIGNORE).open("a", encoding="utf-8") as file:
            file.writelines(f"{rule}\n" for rule in ("", *RULES))

    step = Step(("printf", r"%s\n", "", *RULES), add_rules, redirect=GITIGNORE)
    return Check("env-ignored", False, f"git does not ignore {ENV_FILE}.", steps=(step,))


def save(root: Path, values: Mapping[str, str]) -> None:
    """Set variables in `.sandcastle/.env`, which is replaced whole and only its owner can read."""
    path = (root / ENV_FILE).resolve()
    old = path.read_bytes().decode("utf-8-sig", "surrogateescape") if path.is_file() else ""
    descriptor, temporary = tempfile.mkstemp(prefix=".env.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(env_file.with_values(old, values).encode("utf-8", "surrogateescape"))
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def _read(path: Path) -> str:
    return File(path.read_bytes()).text if path.is_file() else ""
