"""sandmarket.toml: what a project allows. `check` and the installers ask the same rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from urllib.parse import unquote

from marketplace.core.base.findings import Failure, Finding, InvalidPackage, error
from marketplace.core.base.git.addresses import (
    source_problem,
    without_credentials,
    without_shorthand,
)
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

_KEYS = ("registries", "approved-only", "deny", "exempt")
_GIT = "git+"
_BREACHES_SHOWN = 20


@dataclass(frozen=True)
class Policy:
    """With no arguments, it allows everything."""

    registries: tuple[str, ...] | None = None  # each in its one spelling; None allows any
    approved_only: bool = False
    deny: frozenset[str] = frozenset()
    files: tuple[Path, ...] = field(default=(), compare=False)  # those that it was read from

    def __and__(self, other: "Policy") -> "Policy":
        """Allows only what both do."""
        return Policy(
            _common_sources(self.registries, other.registries),
            self.approved_only or other.approved_only,
            self.deny | other.deny,
            self.files + other.files,
        )

    @property
    def sites(self) -> list[str]:
        """The registries that it names, less places in git."""
        return [it for it in self.registries or () if not it.startswith(_GIT)]

    @property
    def restricts_sources(self) -> bool:
        return self.approved_only or self.registries is not None

    @property
    def search_filters(self) -> list[tuple[str, str]]:
        """The parameters that keep a search to what could be added."""
        filters = [("without", kind) for kind in sorted(self.deny)]
        if self.approved_only:
            filters.append(("approved", "yes"))
        elif self.registries is not None and len(self.sites) == len(self.registries):
            filters.append(("origin", "published"))
        return filters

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
    folders = [start, *start.parents]
    top = next((folder for folder in folders if (folder / ".git").exists()), folders[-1])
    inside = folders[: folders.index(top) + 1]
    # A workflow could ship a policy of its own.
    return [folder for folder in inside if FOLDER not in folder.relative_to(top).parts]


def read_policy(root: Path) -> Policy:
    """The project's own file and those above it in the same repository, all of which apply.

    Raises `InvalidPackage` for any mistake, since a rule that is passed over allows anything.
    """
    folders = enclosing(root)
    policy = Policy()
    for folder in folders if (folders[-1] / ".git").exists() else [root]:
        found = sorted(path for path in folder.iterdir() if path.name.lower() == NAME)
        if len(found) > 1:
            raise Failure(f"There is both a {found[0].name} and a {found[1].name}. Keep one.")
        if found:
            policy &= _read(found[0], root.relative_to(folder))
    return policy


def _read(path: Path, project: Path) -> Policy:
    """What one file asks of a project, whose path from that file's folder is given."""
    name = "../" * len(project.parts) + NAME
    if not path.is_file():
        raise InvalidPackage([error("invalid-policy", f"{NAME} is not a file.", name)])
    document = read_document(name, path.read_bytes())
    mistakes = [document.error("invalid-policy", *it) for it in _mistakes(document)]
    if mistakes := document.findings + mistakes:
        raise InvalidPackage(mistakes)
    rules = document.value.get("policy", {})
    if any(map(project.is_relative_to, rules.get("exempt", ()))):
        return Policy()
    return Policy(
        tuple(map(_spelling, rules["registries"])) if "registries" in rules else None,
        rules.get("approved-only", False),
        frozenset(kind.strip().lower() for kind in rules.get("deny", ())),
        files=(path,),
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
            check = {"deny": _kind_problem, "exempt": _folder_problem}.get(key, _registry_problem)
            problems = map(check, value)
            yield from ((it, (*here, index)) for index, it in enumerate(problems) if it)


def _kind_problem(kind: str) -> str | None:
    if kind.strip().lower() in KINDS:
        return None
    return (
        f'{quoted(kind)} is nothing that can be denied. Did you mean "{nearest(kind, KINDS)}"? '
        f"The kinds are {', '.join(KINDS)}."
    )


def _folder_problem(entry: str) -> str | None:
    parts = Path(entry).parts
    if parts and ".." not in parts and not re.search(r"^/|[*\\]", entry):
        return None
    return f'{quoted(entry)} is not a folder below this file, such as "docs/samples".'


def _registry_problem(entry: str) -> str | None:
    if _spelling(entry) and "*" not in entry:
        return None
    return (
        f"{quoted(without_credentials(entry))} is neither a registry's address, such as "
        "https://market.example.com, nor a place in git, such as git+https://github.com/acme."
    )


def _common_sources(
    ours: tuple[str, ...] | None, theirs: tuple[str, ...] | None
) -> tuple[str, ...] | None:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    pairs = (*product(ours, theirs), *product(theirs, ours))
    return tuple(dict.fromkeys(inner for inner, outer in pairs if _covers(outer, inner)))


def _covers(entry: str, source: str) -> bool:
    """An entry for git also covers the repositories below it."""
    spelt = _spelling(source)
    return spelt == entry or (entry.startswith(_GIT) and spelt.startswith(f"{entry}/"))


def _spelling(source: str) -> str:
    """One for all the ways to write a source. Empty where it is none, or could lead elsewhere."""
    source = source.strip()
    if (url := without_shorthand(source)) != source:
        source = _GIT + url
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
