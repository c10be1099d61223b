"""The outcome of checking a package: a `CheckedPackage`, or a refusal with ordered findings."""

from dataclasses import dataclass, field
from typing import Any, Literal

from marketplace.core.base.files import FileSet
from marketplace.core.base.findings import Finding
from marketplace.core.base.graph import Graph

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
