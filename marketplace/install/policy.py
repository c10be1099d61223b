"""sandmarket.toml: what a project allows. `check` and the installers ask the same rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from marketplace.core.base.findings import Failure, Finding, InvalidPackage, error
from marketplace.core.base.git.addresses import source_problem, without_credentials
from marketplace.core.base.json_document import Document, Location, shown
from marketplace.core.base.status import Status
from marketplace.core.base.text import nearest, one_line, quoted
from marketplace.core.decks.formats import read_document
from marketplace.core.workflows.behaviours import HOST_MARKS, behaviour_of
from marketplace.core.workflows.layout import FOLDER
from marketplace.core.workflows.summary import Summary
from marketplace.core.workflows.traits.names import EFFECTS
from marketplace.install.client.addresses import base_url

NAME = "sandmarket.toml"
KINDS = (*HOST_MARKS, *EFFECTS)

_KEYS = ("registries", "approved-only", "deny")
_GIT = "git+"
_BREACHES_SHOWN = 20


@dataclass(frozen=True)
class Policy:
    """With no arguments, it allows everything."""

    registries: tuple[str, ...] | None = None  # each in its one spelling; None allows any
    approved_only: bool = False
    deny: frozenset[str] = frozenset()

    @property
    def restricts_sources(self) -> bool:
        return self.approved_only or self.registries is not None

    def source_breaches(self, subject: str, source: str) -> list[Finding]:
        """`source` is a registry's address, or git+URL. With a breach, do not contact it."""
        origin = f"{subject} comes from {one_line(without_credentials(source))}"
        if self.registries is not None and not any(_covers(it, source) for it in self.registries):
            allowed = ", ".join(self.registries) or "no registry"
            message = f"{origin}, and {NAME} allows only {allowed}. Take it from there instead."
            return [error("registry-not-allowed", message)]
        if self.approved_only and source.startswith(_GIT):
            message = f"{origin}, where nobody approves versions, and {NAME} has approved-only."
            return [error("not-approved", f"{message} Take it from a registry instead.")]
        return []

    def approval_breaches(self, status: Status) -> list[Finding]:
        if status.approved or not self.approved_only:
            return []
        said = status.approval or f"{status.handle} {status.version} is not approved."
        advice = "move to an approved version, or ask a reviewer to approve this one"
        return [error("not-approved", f"{said} {NAME} has approved-only, so {advice}.")]

    def code_breaches(self, summary: Summary) -> list[Finding]:
        return [
            error(
                "denied-behaviour",
                one_line(f"{NAME} denies {kind}. {action.label}: {action.detail}"),
                action.file or None,
                action.line or None,
            )
            for action in summary.actions
            if (kind := behaviour_of(action)) in self.deny
        ]


def require(breaches: Iterable[Finding], subject: str = "this") -> None:
    """Stops a command at any error, before it writes."""
    if errors := [f"  {it}" for it in breaches if it.severity == "error"]:
        if (more := len(errors) - _BREACHES_SHOWN) > 0:
            errors[_BREACHES_SHOWN:] = [f"  and {more:,} more"]
        refusal = f"{NAME} does not allow {subject}. Nothing was changed."
        raise Failure("\n".join([refusal, *errors]))


def passed_over(name: str, version: str) -> str:
    return f"{name} {version} is newer, but it is not approved, and {NAME} has approved-only."


def enclosing(start: Path) -> list[Path]:
    """The folder and those above it, nearest first, up to the top of its repository if any."""
    folders: list[Path] = []
    for folder in (start, *start.parents):
        if (folder / ".git").exists():
            return [*folders, folder]
        if FOLDER not in folder.parts:  # a workflow could ship a policy of its own
            folders.append(folder)
    return folders


def find_policy(root: Path) -> Path | None:
    """The project's own file, or else the nearest one above it in the same repository."""
    folders = enclosing(root)
    is_repository = any((folder / ".git").exists() for folder in folders)
    for folder in folders if is_repository else [root]:
        found = sorted(path for path in folder.iterdir() if path.name.lower() == NAME)
        if len(found) > 1:
            raise Failure(f"There is both a {found[0].name} and a {found[1].name}. Keep one.")
        if found:
            return found[0]
    return None


def read_policy(root: Path) -> Policy:
    """Raises `InvalidPackage` for any mistake, since a rule that is passed over allows anything."""
    path = find_policy(root)
    if path is None:
        return Policy()
    name = "../" * len(root.relative_to(path.parent).parts) + NAME
    if not path.is_file():
        raise InvalidPackage([error("invalid-policy", f"{NAME} is not a file.", name)])
    document = read_document(name, path.read_bytes())
    mistakes = [document.error("invalid-policy", *it) for it in _mistakes(document)]
    if mistakes := document.findings + mistakes:
        raise InvalidPackage(mistakes)
    rules = document.value.get("policy", {})
    return Policy(
        tuple(map(_spelling, rules["registries"])) if "registries" in rules else None,
        rules.get("approved-only", False),
        frozenset(kind.strip().lower() for kind in rules.get("deny", ())),
    )


def _mistakes(document: Document) -> Iterator[tuple[str, Location]]:
    for key in document.value:
        if key != "policy":
            advice = "Put it under [policy]." if key in _KEYS else "Did you mean [policy]?"
            yield f"{quoted(key)} means nothing here. {advice}", (key,)
    rules = document.value.get("policy", {})
    if not isinstance(rules, dict):
        yield f"policy is {shown(rules)}. Make it a table: [policy].", ("policy",)
        return
    for key, value in rules.items():
        here = ("policy", key)
        if key not in _KEYS:
            yield f'{quoted(key)} is no rule. Did you mean "{nearest(key, _KEYS)}"?', here
        elif key == "approved-only":
            if not isinstance(value, bool):
                yield f"{key} is {shown(value)}. Write true or false, without quotes.", here
        elif not isinstance(value, list) or not all(isinstance(it, str) for it in value):
            yield f'{key} must be a list of strings, as in {key} = ["…"].', here
        else:
            problems = map(_kind_problem if key == "deny" else _registry_problem, value)
            yield from ((it, (*here, index)) for index, it in enumerate(problems) if it)


def _kind_problem(kind: str) -> str | None:
    if kind.strip().lower() in KINDS:
        return None
    return (
        f'{quoted(kind)} is nothing that can be denied. Did you mean "{nearest(kind, KINDS)}"? '
        f"The kinds are {', '.join(KINDS)}."
    )


def _registry_problem(entry: str) -> str | None:
    if _spelling(entry) and "*" not in entry:
        return None
    return (
        f"{quoted(without_credentials(entry))} is neither a registry's address, such as "
        "https://market.example.com, nor a place in git, such as git+https://github.com/acme."
    )


def _covers(entry: str, source: str) -> bool:
    """An entry for git also covers the repositories below it."""
    spelt = _spelling(source)
    return spelt == entry or (entry.startswith(_GIT) and spelt.startswith(f"{entry}/"))


def _spelling(source: str) -> str:
    """One for all the ways to write a source. Empty where it is none, or could lead elsewhere."""
    source = re.sub("^github:", f"{_GIT}https://github.com/", source.strip(), flags=re.I)
    if not source.lower().startswith(_GIT):
        try:
            return base_url(source)
        except Failure:
            return ""
    url = without_credentials(source[len(_GIT) :]).rstrip("/").removesuffix(".git")
    if source_problem(url) or re.search(r"[#?\\]|(^|[/:])\.\.(/|$)", unquote(source)):
        return ""
    is_local = url.startswith(("file:", "/", "."))
    return _GIT + (url if is_local else url.lower())  # forges ignore letter case
