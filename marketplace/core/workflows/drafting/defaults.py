"""Defaults for what `init` cannot derive exactly: the name, description and README."""

import re
import unicodedata
from pathlib import Path
from typing import Any

from dulwich.errors import NotGitRepository
from dulwich.repo import Repo

from marketplace.core.base import limits
from marketplace.core.base.paths import path_problem
from marketplace.core.base.text import one_line, shortened
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.sandcastle.topology import in_sentence, title
from marketplace.core.workflows.drafting.manifest import SET_BY_CODE

_PROVIDER_NAMES = {"claude-code": "Claude Code", "opencode": "OpenCode"}
_NAMED_STEPS = 5

# The host and the path of an https or ssh address, without any user name or password.
_REMOTE = re.compile(
    r"(?:(?:https|ssh)://(?:[^/]*@)?|git@)([\w.-]+\.\w+)[:/]([A-Za-z][\w./-]*)", re.A
)


def describe(analysis: Analysis) -> str:
    """Such as "Runs planner and coder agents in a loop, with Codex." """
    nodes, edges = analysis.topology["nodes"], analysis.topology["edges"]
    if not nodes:
        return "A Sandcastle workflow."
    used = (choice.provider for call in analysis.calls for choice in call.choices)
    known = dict.fromkeys(name for name in used if name and name != "custom")
    providers = _listed([_PROVIDER_NAMES.get(name, name.title()) for name in known])
    steps = {node["role"]: in_sentence(node["role"]) for node in nodes}
    fanned_out = [name for role, name in steps.items() if role in analysis.fanned_out]
    if len(steps) == 1:
        agents = "several agents at once" if fanned_out else "one agent"
    elif len(steps) > _NAMED_STEPS:
        agents = f"{len(steps)} agents"
    else:
        agents = f"{_listed([*steps.values()])} agents"
    text = f"Runs {agents}"
    text += " in a loop" if any(edge.get("loop") for edge in edges) else ""
    text += f", with {providers}." if providers else "."
    if fanned_out and 1 < len(steps) <= _NAMED_STEPS:
        text += f" The {_listed(fanned_out)} step{'s fan' if fanned_out[1:] else ' fans'} out."
    return shortened(text, limits.DESCRIPTION_CHARACTERS)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def draft_readme(manifest: dict[str, Any]) -> str:
    agents = [f"- **{a['role']}**: {a['provider']}, `{a['model']}`" for a in manifest["agents"]]
    supplied = (it for it in manifest["env"] if it.get("description") != SET_BY_CODE)
    names = ", ".join(f"`{variable['name']}`" for variable in supplied)
    sections = [
        f"# {manifest['name']}",
        manifest["description"],
        *(("## Agents", "\n".join(agents)) if agents else ()),
        "## Running it",
        *((f"It uses these variables: {names}.",) if names else ()),
        f"From your project's root:\n\n    npx tsx {manifest['sandcastle']['entrypoint']}",
    ]
    return "\n\n".join(map(str, sections)) + "\n"


def suggested_identity(root: Path, description: str) -> dict[str, Any]:
    remote, directory = _repository(root.resolve())
    name = remote.rpartition("/")[2] if remote and not directory else root.resolve().name
    return {
        "name": shortened(title(one_line(name)) or "Workflow", limits.NAME_CHARACTERS),
        "slug": _slug(name),
        "version": "0.1.0",
        "description": description,
        "tags": [],
        **({"homepage": remote} if remote else {}),
        **({"repositoryDirectory": directory} if directory and not path_problem(directory) else {}),
    }


def _slug(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    slug = re.sub(r"[^a-z0-9]+", "-", plain)[:64].strip("-")
    return slug if len(slug) >= 3 else f"{slug}-workflow".strip("-")


def _repository(root: Path) -> tuple[str, str]:
    """The web address of `origin`, and the folder's path in the repository."""
    try:
        with Repo.discover(root) as repository:
            top = Path(repository.path).resolve()
            url = repository.get_config().get(("remote", "origin"), "url").decode(errors="replace")
            directory = root.relative_to(top).as_posix()
    except (NotGitRepository, KeyError, ValueError, OSError):
        return "", ""
    match = _REMOTE.fullmatch(url)
    address = f"https://{match[1]}/{match[2].rstrip('/').removesuffix('.git')}" if match else ""
    return address, "" if directory == "." else directory
