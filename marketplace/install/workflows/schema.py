"""The parts of a workflow's manifest and analysis that the installer reads.

These types only check. Callers keep the JSON itself, so keys from a newer registry survive.
"""

from typing import Required, TypedDict


class _Located(TypedDict, total=False):
    file: str | None
    line: int | None
    endLine: int
    runsIn: list[str]


class _Agent(_Located, total=False):
    role: str | None
    provider: str | None
    model: str | None
    promptFile: str | None
    parallel: bool | None


class _Command(_Located):
    command: str


class _Hook(_Command):
    side: str


class _ImageStep(_Command, total=False):
    downloads: list[str]
    runsDownload: bool


class _Image(TypedDict):
    name: str


class _VariableUse(_Located):
    name: str
    use: str


class _HostAccess(_Located):
    kind: str
    detail: str


class _Unresolved(_Located):
    what: str


class _Argument(_Located):
    name: str
    required: bool


class _Effect(_Located):
    kind: str
    by: str


class _Evidence(TypedDict):
    trait: str
    value: str
    file: str
    line: int


class _TemplateChange(TypedDict):
    change: str
    linesAdded: int
    linesRemoved: int
    file: str
    line: int


class Analysis(TypedDict, total=False):
    agents: list[_Agent]
    arguments: list[_Argument]
    basedOn: str | None
    effects: list[_Effect]
    env: list[str]
    evidence: list[_Evidence]
    hooks: list[_Hook]
    hostAccess: list[_HostAccess]
    hostHooks: list[str]
    imageSteps: list[_ImageStep]
    npmPackages: list[str]
    packageManagers: list[str]
    plainCommands: list[_Located]
    sandboxCommands: list[_Command]
    sandboxHooks: list[str]
    sandboxImages: list[_Image]
    sandboxProviders: list[str]
    shellBlocks: list[_Command]
    stack: list[str]
    taskSources: list[str]
    templateChanges: list[_TemplateChange]
    unresolved: list[_Unresolved]
    variables: list[_VariableUse]


class _Runtime(TypedDict, total=False):
    packageName: str
    versionRange: str
    entrypoint: str


class _Variable(TypedDict, total=False):
    name: Required[str]
    required: bool
    description: str | None


class _Disclosures(TypedDict, total=False):
    hostHooks: list[str]
    sandboxHooks: list[str]
    networkAccess: str | None
    usesShellExpansion: bool


class _Node(TypedDict, total=False):
    id: Required[str]
    label: Required[str]
    role: str | None
    kind: str | None
    fanOut: bool


_Edge = TypedDict(
    "_Edge",
    {"from": Required[str], "to": Required[str], "label": str | None, "loop": bool},
    total=False,
)


class _Topology(TypedDict, total=False):
    nodes: list[_Node]
    edges: list[_Edge]


class Manifest(TypedDict, total=False):
    name: str | None
    description: str | None
    license: str | None
    postInstallNotes: str | None
    sandcastle: _Runtime
    sandboxProviders: list[str]
    agents: list[_Agent]
    env: list[_Variable]
    disclosures: _Disclosures
    topology: _Topology | None
