"""The parts of a version's JSON that the installer reads, as shapes; see `packages.shapes`."""

_TEXT = (str, None)
_AT = {"file?": _TEXT, "line?": (int, None), "endLine?": int}
_AGENT = dict.fromkeys(["role?", "provider?", "model?", "promptFile?"], _TEXT)
_RUNS_AT = {**_AT, "runsIn?": [str]}
_AGENTS = [{**_AGENT, **_RUNS_AT, "parallel?": (bool, None)}]
_HOOKS = {"hostHooks?": [str], "sandboxHooks?": [str]}
MANIFEST = {
    **dict.fromkeys(["name?", "description?", "license?", "postInstallNotes?"], _TEXT),
    "sandcastle?": {"packageName?": str, "versionRange?": str, "entrypoint?": str},
    "sandboxProviders?": [str],
    "agents?": _AGENTS,
    "env?": [{"name": str, "required?": bool, "description?": _TEXT}],
    "disclosures?": {**_HOOKS, "networkAccess?": _TEXT, "usesShellExpansion?": bool},
    "topology?": (
        None,
        {
            "nodes?": [{"id": str, "label": str, "role?": _TEXT, "kind?": _TEXT, "fanOut?": bool}],
            "edges?": [{"from": str, "to": str, "label?": _TEXT, "loop?": bool}],
        },
    ),
}
_ANALYSIS = {
    **_HOOKS,
    **{key: [str] for key in ("env?", "sandboxProviders?", "npmPackages?")},
    **{key: [{"command": str, **_RUNS_AT}] for key in ("shellBlocks?", "sandboxCommands?")},
    "agents?": _AGENTS,
    "hooks?": [{"side": str, "command": str, **_RUNS_AT}],
    "variables?": [{"name": str, "use": str, **_AT}],
    "imageSteps?": [{"command": str, "downloads?": [str], "runsDownload?": bool, **_AT}],
    "sandboxImages?": [{"name": str}],
    "plainCommands?": [_AT],
    "hostAccess?": [{"kind": str, "detail": str, **_AT}],
    "unresolved?": [{"what": str, **_AT}],
}
RELEASE = {
    "handle": str,
    "version": str,
    "versions": [str],
    "yanked?": [str],
    **dict.fromkeys(["yankReason?", "deprecation?", "successor?"], _TEXT),
    "manifest": MANIFEST,
    "analysis": _ANALYSIS,
    "files": [{"path": str, "sha256": str, "size": int, "executable": bool}],
}
