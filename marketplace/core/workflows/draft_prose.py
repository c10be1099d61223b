"""The description and README that `init` starts an author with."""

from typing import Any

from marketplace.core.base import limits
from marketplace.core.base.text import shortened
from marketplace.core.workflows.analysis.analyse import Analysis
from marketplace.core.workflows.analysis.naming import in_sentence

_PROVIDER_NAMES = {"claude-code": "Claude Code", "opencode": "OpenCode"}
_NAMED_STEPS = 5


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
    names = ", ".join(f"`{variable['name']}`" for variable in manifest["env"])
    sections = [
        f"# {manifest['name']}",
        manifest["description"],
        *(("## Agents", "\n".join(agents)) if agents else ()),
        "## Running it",
        *((f"It uses these variables: {names}.",) if names else ()),
        f"From your project's root:\n\n    npx tsx {manifest['sandcastle']['entrypoint']}",
    ]
    return "\n\n".join(map(str, sections)) + "\n"
