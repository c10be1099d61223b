"""The outcome of checking a package: a `CheckedPackage`, or a refusal with ordered findings."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from marketplace.core.base import limits
from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding, InvalidPackage, has_errors, warning
from marketplace.core.base.graph import Graph
from marketplace.core.base.secrets import redact
from marketplace.core.base.text import one_line, shortened

Kind = Literal["workflow", "deck"]


@dataclass(frozen=True)
class CheckedPackage:
    kind: Kind
    slug: str
    version: str
    name: str
    description: str
    license: str
    manifest: dict[str, Any]  # as JSON, in the manifest's own spelling
    files: FileSet  # all that is published: the manifest, README and licence too
    installed_paths: frozenset[str]  # those of them that an install writes
    graph: Graph
    readme_path: str = ""
    homepage: str = ""
    repository_directory: str = ""
    namespace: str = ""  # set where the manifest names its own owner
    tags: tuple[str, ...] = ()  # folded
    roles: tuple[str, ...] = ()
    providers: tuple[str, ...] = ()
    sandboxes: tuple[str, ...] = ()
    runs_on_host: bool = False  # acts on the installer's machine, outside any sandbox
    analysis: dict[str, Any] = field(default_factory=dict)
    warnings: tuple[Finding, ...] = ()


def warnings_or_raise(findings: list[Finding]) -> tuple[Finding, ...]:
    if has_errors(findings):
        raise refusal(findings)
    return tuple(_presentable(findings))


def refusal(findings: list[Finding]) -> InvalidPackage:
    return InvalidPackage(_presentable(findings))


def _presentable(findings: list[Finding]) -> list[Finding]:
    """Each finding once, in reading order. Past the limit, warnings are the first to go."""
    errors_first = sorted(dict.fromkeys(findings), key=lambda f: f.severity != "error")
    kept = sorted(errors_first[: limits.FINDINGS], key=lambda f: (f.file or "", f.line or 0))
    if left_out := len(errors_first) - len(kept):
        message = f"{left_out:,} more findings are not shown. Mend these, then check again."
        kept.append(warning("too-many-findings", message))
    return [
        replace(
            f,
            message=redact(f.message),
            file=f.file and one_line(shortened(redact(f.file), limits.PATH_CHARACTERS)),
        )
        for f in kept
    ]
